//! A write or a job under way, and the runtime's verdict on how it ended.

use std::sync::Arc;

use serde_json::Value;

use super::Runtime;
use super::gate::overtaken;
use super::receipts::Ending;
use super::state::State;
use crate::driver::Job;
use crate::link::{Fault, Loan, Rehearsal};
use crate::record::{Error, ErrorKind, JobRecord, JobState, Operation, Outcome, Receipt};
use crate::request::{Latch, Ledger};
use crate::sync::MutexGuard;

pub(super) struct Run {
    pub(super) draft: Arc<Receipt>,
    pub(super) job: Option<Box<JobRecord>>,
    pub(super) phase: Phase,
    pub(super) cancel: Cancel,
    /// Ends a wait that no checkpoint can reach.
    pub(super) on_cancel: Option<Box<dyn FnOnce() + Send>>,
    pub(super) epoch: u64,
    pub(super) in_flight: usize,
    pub(super) has_had_effect: bool,
    /// Its session has ended, so nobody could read what it publishes.
    pub(super) is_orphaned: bool,
    /// Why its outcome is unknown, whatever a stop may prove.
    lost: Option<Error>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Live,
    /// A stop passed it. Whoever ends that stop gives the verdict, not the handler.
    Stopped,
    /// It has its verdict.
    Judged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cancel {
    No,
    Asked,
    /// A checkpoint has told the handler.
    Seen,
}

impl Run {
    pub(super) fn new(draft: Arc<Receipt>, epoch: u64, job: Option<Box<JobRecord>>) -> Self {
        Self {
            draft,
            job,
            phase: Phase::Live,
            cancel: Cancel::No,
            on_cancel: None,
            epoch,
            in_flight: 0,
            has_had_effect: false,
            is_orphaned: false,
            lost: None,
        }
    }

    pub(super) fn serial(&self) -> u64 {
        self.draft.command_id.serial
    }

    pub(super) fn is_live(&self) -> bool {
        self.phase == Phase::Live
    }

    pub(super) fn is_started_job(&self) -> bool {
        (self.job.as_ref()).is_some_and(|job| job.state != JobState::Queued)
    }

    pub(super) fn start_job(&mut self) -> Option<&JobRecord> {
        let job = self.job.as_mut()?;
        job.state = JobState::Running;
        Some(job)
    }

    pub(super) fn may_have_had_effect(&self) -> bool {
        self.has_had_effect || self.in_flight > 0
    }

    /// Only the loss of a controlled peer moves the epoch and leaves a run live.
    pub(super) fn check_epoch(&self, ledger: &Ledger) -> Result<(), Fault> {
        match self.epoch == ledger.epoch() {
            true => Ok(()),
            false => Err(Fault::new(
                "the peer was lost before the result could commit",
            )),
        }
    }

    /// The verdict on a run that a stop passed. `unproved` says why that stop has no proof.
    pub(super) fn stopped(&self, unproved: Option<&str>) -> Ending {
        let name = &self.draft.capability;
        let cancelled = || match self.cancel {
            Cancel::No => Error::new(ErrorKind::EStopActive, "a stop ended the job"),
            Cancel::Asked | Cancel::Seen => Fault::cancelled().error,
        };
        match (&self.lost, self.job.is_some(), self.may_have_had_effect()) {
            (Some(cause), ..) => Ending::unknown(format_args!("{name}: {cause}")),
            (None, false, false) => Ending::short(Outcome::Refused, overtaken()),
            (None, false, true) => Ending::unknown(format_args!(
                "{name}: a stop overtook the write, which may have landed first"
            )),
            (None, true, has_had_effect) => match unproved.filter(|_| has_had_effect) {
                None => Ending::short(Outcome::Cancelled, cancelled()),
                Some(why) => Ending::unknown(format_args!(
                    "{name} was told to stop, and was not seen to: {why}"
                )),
            },
        }
    }
}

impl Runtime {
    /// Calls the handler, and ends the run.
    pub(super) fn execute(
        &self,
        serial: u64,
        operation: Operation,
        index: usize,
        input: Value,
        rehearsal: Option<Rehearsal>,
    ) {
        let loan = Loan {
            run: Some(serial),
            rehearsal,
            ..self.loan()
        };
        let result = if operation == Operation::Write {
            self.instrument.write(index, loan, &input).map(|()| input)
        } else {
            let job = Job {
                host: self.arc(),
                run: serial,
            };
            let returns = &self.bound.descriptor.actions[index].returns;
            (self.instrument.invoke(index, loan, &job, &input)).and_then(|result| {
                let checked = returns.check("result", &result).map(|()| result);
                checked.map_err(|why| {
                    Fault::new(format_args!("the driver broke its own shape: {why}"))
                })
            })
        };
        self.finish(serial, result, |value| {
            if operation == Operation::Write {
                self.instrument.keep(index, value);
            }
        });
    }

    /// The effects that the link saw decide what happened, whatever the handler says.
    /// `commit` runs only if the run is done, and ahead of any later stop.
    pub(super) fn finish(
        &self,
        serial: u64,
        result: Result<Value, Fault>,
        commit: impl FnOnce(&Value),
    ) {
        let mut state = self.state.lock();
        let Some(run) = state.run(serial).filter(|run| run.is_live()) else {
            return;
        };
        let result = result.and_then(|value| run.check_epoch(&state.ledger).map(|()| value));
        let is_cancelled = run.cancel == Cancel::Seen;
        let ending = match result {
            _ if run.in_flight > 0 => {
                let fault = Fault::new("the handler returned with an effect still in flight");
                return self.fail_after_effect(state, serial, fault.error);
            }
            Ok(value) if is_cancelled => Ending::cancelled_with(value),
            Ok(value) => {
                commit(&value);
                Ending::done(value)
            }
            Err(fault) if !run.has_had_effect => match is_cancelled {
                true => Ending::short(Outcome::Cancelled, fault.error),
                false => Ending::short(Outcome::Failed, fault.error),
            },
            Err(fault) if fault.is_cancellation() => {
                let halt = self.engage(&mut state, Latch::Cancel);
                drop(state);
                self.halt(halt);
                return;
            }
            Err(fault) => {
                let why =
                    "an effect had already been sent, so the device stops and latches `fault`";
                let cause = Error::new(fault.error.kind(), format!("{} ({why})", fault.error));
                return self.fail_after_effect(state, serial, cause);
            }
        };
        self.conclude(state, serial, ending);
    }

    fn fail_after_effect(&self, mut state: MutexGuard<'_, State>, serial: u64, cause: Error) {
        note_loss(&mut state, serial, cause);
        let halt = self.engage(&mut state, Latch::Fault);
        drop(state);
        self.halt(halt);
    }
}

/// The run's outcome is unknown, and that is why the device faults.
pub(super) fn note_loss(state: &mut State, serial: u64, cause: Error) {
    let mut reason = cause.to_string();
    if let Some(run) = state.run_mut(serial) {
        reason = format!("{}: {reason}", run.draft.capability);
        run.lost.get_or_insert(cause);
    }
    state.note_fault(reason);
}
