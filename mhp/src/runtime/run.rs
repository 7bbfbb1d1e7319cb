//! A write or a job under way, and the runtime's verdict on how it ended.

use std::sync::Arc;

use serde_json::Value;

use super::Runtime;
use super::gate::overtaken;
use super::state::State;
use super::window::weight;
use crate::driver::Job;
use crate::link::{Fault, Lender, Loan, Rehearsal};
use crate::methods;
use crate::record::{self, Error, ErrorKind, Event, JobRecord, JobState};
use crate::record::{Operation, Outcome, Receipt};
use crate::request::{Latch, Settled, Ticket};
use crate::sync::MutexGuard;

pub(super) struct Run {
    pub(super) draft: Receipt,
    pub(super) job: Option<Box<JobRecord>>,
    pub(super) phase: Phase,
    pub(super) cancel: Cancel,
    /// Ends a wait that no checkpoint can reach.
    pub(super) on_cancel: Option<Box<dyn FnOnce() + Send>>,
    epoch: u64,
    in_flight: usize,
    has_had_effect: bool,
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

pub(super) struct Ending {
    outcome: Outcome,
    value: Value,
    error: Option<Error>,
}

impl Ending {
    pub(super) fn done(value: Value) -> Self {
        Self {
            outcome: Outcome::Done,
            value,
            error: None,
        }
    }

    pub(super) fn short(outcome: Outcome, error: Error) -> Self {
        Self {
            outcome,
            value: Value::Null,
            error: Some(error),
        }
    }

    fn unknown(why: impl ToString) -> Self {
        let why = why.to_string();
        let error = Error::new(ErrorKind::DeviceFault, &why).with("outcome", "unknown");
        Self::short(Outcome::Unknown, error.with("reason", why))
    }

    fn job_state(&self) -> JobState {
        match self.outcome {
            Outcome::Done => JobState::Done,
            Outcome::Cancelled => JobState::Cancelled,
            Outcome::Refused | Outcome::Failed | Outcome::Unknown => JobState::Failed,
        }
    }
}

impl Run {
    pub(super) fn new(draft: Receipt, epoch: u64, job: Option<Box<JobRecord>>) -> Self {
        Self {
            draft,
            job,
            phase: Phase::Live,
            cancel: Cancel::No,
            on_cancel: None,
            epoch,
            in_flight: 0,
            has_had_effect: false,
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
        let result = result.and_then(|value| match run.epoch == state.ledger.epoch() {
            true => Ok(value),
            false => Err(Fault::new(
                "the peer was lost before the result could commit",
            )),
        });
        let is_cancelled = run.cancel == Cancel::Seen;
        let ending = match result {
            _ if run.in_flight > 0 => {
                let fault = Fault::new("the handler returned with an effect still in flight");
                return self.fail_after_effect(state, serial, fault.error);
            }
            Ok(value) if is_cancelled => Ending {
                value,
                ..Ending::short(Outcome::Cancelled, Fault::cancelled().error)
            },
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
            Err(fault) => return self.fail_after_effect(state, serial, fault.error),
        };
        self.conclude(state, serial, ending);
    }

    fn fail_after_effect(&self, mut state: MutexGuard<'_, State>, serial: u64, cause: Error) {
        note_loss(&mut state, serial, cause);
        let halt = self.engage(&mut state, Latch::Fault);
        drop(state);
        self.halt(halt);
    }

    /// Ends a run. A method's run is on the disk before its job shows as finished.
    pub(super) fn conclude<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        serial: u64,
        ending: Ending,
    ) {
        let Some(run) = state.run_mut(serial) else {
            return;
        };
        run.phase = Phase::Judged;
        let mut warning = None;
        if let Some(job) = run.job.as_ref().filter(|job| job.method.is_some()).cloned() {
            drop(state);
            warning = self.record_method_run(&job, &ending).err();
            state = self.state.lock();
        }
        let Some(place) = state.runs.iter().position(|run| run.serial() == serial) else {
            return;
        };
        let Run { draft, job, .. } = state.runs.remove(place);
        let job = job.map(|job| JobRecord { warning, ..*job });
        self.write_receipt(&mut state, draft, ending, job);
        self.linger(state);
    }

    fn record_method_run(&self, job: &JobRecord, ending: &Ending) -> Result<(), String> {
        let run = methods::Run {
            job: &job.id,
            session: job.owner.as_deref().unwrap_or_default(),
            state: ending.job_state().as_str(),
            project: job.project.as_deref(),
            result: &ending.value,
        };
        (job.method.iter())
            .try_for_each(|method| self.methods.record_run(method, run))
            .map_err(|error| error.to_string())
    }

    /// Every request ends here, once. `job` is the job that ends with it.
    pub(super) fn write_receipt(
        &self,
        state: &mut State,
        mut receipt: Receipt,
        mut ending: Ending,
        job: Option<JobRecord>,
    ) {
        let bytes = weight(&ending.value) + ending.error.as_ref().map_or(0, Error::weight);
        (receipt.outcome, receipt.finished) = (ending.outcome, record::now());
        if let Some(job) = job {
            let ttl = self.options.artifacts.ttl;
            state.artifacts.settle(&mut receipt, &mut ending.value, ttl);
            let is_done = ending.outcome == Outcome::Done;
            let job = Arc::new(JobRecord {
                state: ending.job_state(),
                paused: false,
                waiting: None,
                progress: if is_done { 1.0 } else { job.progress },
                error: (ending.error.as_ref())
                    .filter(|_| ending.outcome != Outcome::Cancelled)
                    .map(Error::to_string),
                outcome: Some(ending.outcome).filter(|outcome| *outcome == Outcome::Unknown),
                result: ending.value,
                finished: Some(receipt.finished),
                ..job
            });
            state.finished_jobs.push(job.clone(), bytes, drop);
            state.jobs_ever_finished += 1;
            state.emit(|| Event::JobFinished {
                job: (*job).clone(),
            });
            receipt.job = Some(job);
        } else {
            receipt.value = ending.value;
        }
        if (receipt.operation, receipt.outcome) == (Operation::Write, Outcome::Done) {
            state.emit(|| Event::SettingChanged {
                name: receipt.capability.clone(),
                value: receipt.value.clone(),
                by: receipt.session.clone(),
            });
        }
        receipt.error = ending.error;
        state.free_slot(receipt.command_id.serial);
        state.commands.finish(Arc::new(receipt), bytes);
        self.changed.notify_all();
    }
}

/// The run's outcome is unknown, and that is why the device faults.
fn note_loss(state: &mut State, serial: u64, cause: Error) {
    let mut reason = cause.to_string();
    if let Some(run) = state.run_mut(serial) {
        reason = format!("{}: {reason}", run.draft.capability);
        run.lost.get_or_insert(cause);
    }
    state.note_fault(reason);
}

impl Lender for Runtime {
    fn admit(&self, serial: u64) -> Result<Ticket, Error> {
        let state = &mut *self.state.lock();
        let is_it = |run: &&mut Run| run.serial() == serial && run.is_live();
        let run = state.runs.iter_mut().find(is_it).ok_or_else(overtaken)?;
        let ticket = state.ledger.admit(run.epoch).ok_or_else(overtaken)?;
        run.in_flight += 1;
        Ok(ticket)
    }

    fn settle(&self, serial: u64, ticket: Ticket, settled: Settled, cause: Option<&Error>) {
        let mut state = self.state.lock();
        if let Some(run) = state.run_mut(serial) {
            run.in_flight -= 1;
            run.has_had_effect |= settled != Settled::NoEffect;
        }
        let halt = match cause.filter(|_| settled == Settled::Unknown) {
            Some(cause) => {
                note_loss(&mut state, serial, cause.clone());
                self.engage(&mut state, Latch::Fault)
            }
            None if state.ledger.overtook(&ticket) => state.repeat_halt(),
            None => return state.ledger.settle(ticket),
        };
        drop(state);
        self.halt(halt.behind(ticket));
    }

    fn hold(&self) -> Ticket {
        self.state.lock().ledger.hold()
    }

    fn retire(&self, ticket: Ticket, is_late_effect: bool) {
        self.retire_request(ticket, is_late_effect);
    }

    fn on_cancel(&self, serial: u64, wake: Box<dyn FnOnce() + Send>) {
        if let Some(run) = self.state.lock().run_mut(serial) {
            run.on_cancel = Some(wake);
        }
    }

    fn lose(&self, why: &str) {
        self.lose_peer(why);
    }

    fn cast_doubt(&self, why: String) {
        self.state.lock().ledger.cast_doubt(why);
    }

    fn instruct(&self, serial: u64, text: Option<&str>) {
        self.show_instruction(serial, text);
    }

    fn job_id(&self, serial: u64) -> Option<Arc<str>> {
        Some(self.state.lock().live_job(serial)?.id.clone())
    }

    fn announce(&self, text: &str) {
        let (text, job) = (text.to_owned(), None);
        self.state.lock().emit(|| Event::Instruction { text, job });
    }

    fn is_interrupted(&self, serial: u64) -> bool {
        self.state.lock().checkpoint(serial).is_err()
    }
}
