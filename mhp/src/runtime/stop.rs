//! The stop: latch, send, observe, and judge the runs that it passed.

use std::time::Duration;

use super::finite::until;
use super::run::Phase;
use super::state::State;
use super::{Runtime, Session};
use crate::driver::WatchdogAction;
use crate::link::Fault;
use crate::record::{Event, StopReport};
use crate::request::{Latch, Ticket};
use crate::sync::{self, Instant};

/// How long a stop's answer waits for an effect in flight, behind which it is sent again.
const IN_FLIGHT_GRACE: Duration = Duration::from_millis(200);
/// The longest pause between observations of an instrument that is winding down.
const OBSERVE_EVERY: Duration = Duration::from_millis(20);
/// How long an exit waits for that effect.
const EXIT_PATIENCE: Duration = Duration::from_secs(5);

/// A stop that is owed. Nothing resets until it has been made.
#[must_use = "the device is latched, and its stop has not been sent"]
pub(crate) struct Halt {
    /// An effect that counts as in flight until this stop has followed it.
    behind: Option<Ticket>,
}

impl Halt {
    pub(super) fn behind(self, ticket: Ticket) -> Self {
        Self {
            behind: Some(ticket),
        }
    }
}

impl State {
    /// Owes the stop once more, under the latch that already holds.
    pub(super) fn repeat_halt(&mut self) -> Halt {
        self.halts += 1;
        Halt { behind: None }
    }

    pub(super) fn note_stop(&mut self, sent: &Result<(), Fault>) {
        self.stop_error = sent.as_ref().err().map(ToString::to_string);
        if sent.is_err() {
            self.ledger.outdate();
        }
    }

    /// The first reason is the one that is kept.
    pub(super) fn note_fault(&mut self, reason: String) {
        self.fault_reason.get_or_insert_with(|| reason.clone());
        self.emit(|| Event::Fault { reason });
    }
}

impl Runtime {
    /// Latches at once, from any thread. [`Self::estop`] must follow.
    pub(crate) fn engage_estop(&self) -> Halt {
        self.engage(&mut self.state.lock(), Latch::Estop)
    }

    pub(crate) fn estop(&self, halt: Halt, by: &Session, reason: Option<String>) -> StopReport {
        let report = self.halt(halt);
        self.state.lock().emit(|| Event::Estop {
            by: by.clone(),
            reason,
            report: report.clone(),
        });
        report
    }

    /// From here on no effect leaves, and no result commits.
    pub(super) fn engage(&self, state: &mut State, latch: Latch) -> Halt {
        if state.ledger.latch().is_none() {
            // An instrument that reads as still may be armed, until it has heard the stop.
            state.stop_error = Some("the stop has not been sent yet".to_owned());
        }
        state.ledger.engage(latch);
        if latch != Latch::Cancel {
            state.void_before = self.stamp();
        }
        if latch == Latch::Estop {
            state.lease = None;
        }
        state.approvals.revoke_all();
        state.slot = None;
        for run in state.runs.iter_mut().filter(|run| run.is_live()) {
            run.phase = Phase::Stopped;
        }
        self.changed.notify_all();
        state.repeat_halt()
    }

    pub(super) fn halt(&self, halt: Halt) -> StopReport {
        let due = self.stop_due();
        let sent = self.instrument.stop(self.stop_loan(due));
        let mut state = self.state.lock();
        state.note_stop(&sent);
        if let Some(ticket) = halt.behind {
            state.ledger.settle(ticket);
            self.changed.notify_all();
        }
        drop(state);
        // A stop is never refused for the disk's sake.
        _ = self.mark();
        let report = match sent {
            Ok(()) => self.observe(due),
            Err(fault) => StopReport {
                stop_error: Some(fault.to_string()),
                ..StopReport::default()
            },
        };
        self.end_halt(&report);
        report
    }

    fn observe(&self, due: Option<Instant>) -> StopReport {
        self.report(match due {
            Some(due) => self.observe_finitely(due),
            None => self.observe_patiently(),
        })
    }

    /// Never sends the stop: outside a halt, that could land after a reset.
    pub(super) fn observe_again(&self) -> StopReport {
        self.report(match self.stop_due() {
            Some(due) => self.observe_once(Some(due)).flatten(),
            None => self.observe_patiently(),
        })
    }

    fn report(&self, proof: Result<u64, String>) -> StopReport {
        StopReport {
            acknowledged: true,
            stopped: proof.is_ok(),
            proof: proof.as_ref().ok().map(|proof| self.proof_id(*proof)),
            stop_error: proof.err(),
        }
    }

    /// Asks the instrument until it reads as stopped, or its patience ends.
    fn observe_patiently(&self) -> Result<u64, String> {
        let deadline = Instant::now().checked_add(self.instrument.stop_patience());
        let mut pause = Duration::from_millis(1);
        loop {
            match self.observe_once(None) {
                Ok(Err(_)) if deadline.is_none_or(|deadline| Instant::now() < deadline) => {}
                Ok(verdict) => break verdict,
                Err(hopeless) => break Err(hopeless),
            }
            sync::sleep(pause);
            pause = OBSERVE_EVERY.min(pause * 2);
        }
    }

    /// The outer error is one that asking again would not mend.
    pub(super) fn observe_once(&self, due: Option<Instant>) -> Result<Result<u64, String>, String> {
        let mut state = self.state.lock();
        let grace = until(due, IN_FLIGHT_GRACE);
        self.wait(&mut state, Some(grace), |it| it.ledger.is_quiet());
        if let Some(error) = &state.stop_error {
            return Err(error.clone());
        }
        let witness = state.ledger.watch()?;
        drop(state);
        let stopped = self.instrument.observe(self.stop_loan(due));
        let mut state = self.state.lock();
        let is_stopped = matches!(stopped, Ok(true));
        let verdict =
            self.while_live(|| (state.ledger.observed(witness, is_stopped)).map_err(str::to_owned));
        match stopped {
            // The link may only have been busy with the exchange that the stop cut into.
            Err(fault) if due.is_none() => Ok(Err(fault.to_string())),
            stopped => stopped.map_err(|fault| fault.to_string()).and(verdict),
        }
    }

    /// A proof, or the last stop to end, gives the verdict on every run that was passed.
    fn end_halt(&self, report: &StopReport) {
        let mut state = self.state.lock();
        state.halts -= 1;
        self.changed.notify_all();
        let why = (report.stop_error.as_deref()).unwrap_or("the observation no longer stands");
        let unproved = state.ledger.proof().is_none().then_some(why);
        let is_cancel = state.ledger.latch() == Some(Latch::Cancel);
        if state.halts > 0 && (is_cancel || unproved.is_some()) {
            return;
        }
        match unproved {
            None if is_cancel => state.ledger.release(),
            Some(why) if is_cancel => {
                state.ledger.engage(Latch::Fault);
                state.void_before = self.stamp();
                state.note_fault(format!("the stop was not observed: {why}"));
            }
            _ => {}
        }
        let passed = (state.runs.iter_mut()).filter(|run| run.phase == Phase::Stopped);
        let verdicts: Vec<_> = passed
            .map(|run| {
                run.phase = Phase::Judged;
                (run.serial(), run.stopped(unproved))
            })
            .collect();
        drop(state);
        if is_cancel {
            _ = self.mark();
        }
        for (serial, ending) in verdicts {
            self.conclude(self.state.lock(), serial, ending);
        }
    }

    /// Shuts down, doing what the watchdog would for whatever is left running.
    pub(crate) fn close(&self) {
        let mut state = self.state.lock();
        // A second caller waits for the first one's stop.
        let is_first = !std::mem::replace(&mut state.closed, true);
        let is_watched = self.watchdog().is_some() && state.lease.is_some();
        let carries_on = self.bound.descriptor.safety.watchdog_action == WatchdogAction::Release;
        if is_first && !carries_on && (is_watched || state.runs.iter().any(|run| run.is_live())) {
            let halt = self.engage(&mut state, Latch::Cancel);
            drop(state);
            self.halt(halt);
            state = self.state.lock();
        }
        let patience = match state.has_given_up {
            true => Duration::ZERO,
            false => EXIT_PATIENCE,
        };
        state.has_given_up = !self.wait(&mut state, Some(patience), |state| {
            let is_stopping = state.ledger.latch().is_some() && !state.ledger.is_quiet();
            state.halts == 0 && !is_stopping && state.runs.iter().all(|run| run.is_live())
        });
        let sinks = std::mem::take(&mut state.sinks);
        self.alarm.notify_all();
        drop((state, sinks));
        self.instrument.close();
        self.pool.close();
        self.unmark();
    }
}
