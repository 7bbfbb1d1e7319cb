//! How a request ended, and the writing of its receipt.

use std::sync::Arc;

use serde_json::Value;

use super::Runtime;
use super::run::Phase;
use super::state::State;
use super::window::weight;
use crate::codec::json;
use crate::link::Fault;
use crate::methods;
use crate::record::{self, Error, ErrorKind, Event, JobRecord, JobState};
use crate::record::{Operation, Outcome, Receipt};
use crate::sync::MutexGuard;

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

    /// The handler saw the cancel, and still gave what it had.
    pub(super) fn cancelled_with(value: Value) -> Self {
        Self {
            value,
            ..Self::short(Outcome::Cancelled, Fault::cancelled().error)
        }
    }

    pub(super) fn unknown(why: impl ToString) -> Self {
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

impl Runtime {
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
        if let Some(job) = run.job.as_ref().filter(|job| job.method.is_some()).cloned() {
            drop(state);
            let warning = self.record_method_run(&job, &ending).err();
            state = self.state.lock();
            if let Some(job) = state.run_mut(serial).and_then(|run| run.job.as_mut()) {
                job.warning = warning;
            }
        }
        let Some(place) = state.runs.iter().position(|run| run.serial() == serial) else {
            return;
        };
        let run = state.runs.remove(place);
        let ended_session = run.is_orphaned.then(|| run.draft.session.clone());
        self.write_receipt(&mut state, run.draft, ending, run.job);
        if let Some(session) = ended_session {
            state.artifacts.revoke(&session);
        }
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
        mut draft: Arc<Receipt>,
        mut ending: Ending,
        job: Option<Box<JobRecord>>,
    ) {
        let receipt = Arc::make_mut(&mut draft);
        let mut bytes = weight(&ending.value) + ending.error.as_ref().map_or(0, Error::weight);
        (receipt.outcome, receipt.finished) = (ending.outcome, record::now());
        if let Some(job) = job {
            let ttl = self.options.artifacts.ttl;
            state.artifacts.settle(receipt, &mut ending.value, ttl);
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
                ..*job
            });
            state.finished_jobs.push(job.clone(), bytes);
            bytes += receipt.artifacts.iter().map(json::size).sum::<usize>();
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
        state.commands.finish(draft, bytes);
        self.changed.notify_all();
    }
}
