//! Jobs as callers and handlers steer them: progress, pause, resume and cancel.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::gate::{Resolved, overtaken};
use super::receipts::Ending;
use super::run::{Cancel, Run};
use super::state::State;
use super::{Runtime, Session};
use crate::codec::json;
use crate::driver::JobHost;
use crate::link::Fault;
use crate::record::{Artifact, Error, ErrorKind, Event, JobRecord, JobState, Receipt};

impl State {
    pub(super) fn job(&self, id: &str) -> Result<&JobRecord, Error> {
        let finished = self.finished_jobs.iter().rev().map(|job| &**job);
        let found = self
            .active_jobs()
            .chain(finished)
            .find(|job| *job.id == *id);
        found.ok_or_else(|| {
            let message = format!("no job `{}`; see jobs/list", json::excerpt(id));
            Error::new(ErrorKind::JobNotFound, message)
        })
    }

    /// Oldest first.
    pub(super) fn jobs(&self) -> Vec<JobRecord> {
        let finished = self.finished_jobs.iter().map(|job| &**job);
        finished.chain(self.active_jobs()).cloned().collect()
    }

    /// Fails once the run is stopped or cancelled, which its handler then knows.
    pub(super) fn checkpoint(&mut self, serial: u64) -> Result<(), Fault> {
        let run = self.run_mut(serial).filter(|run| run.is_live());
        let run = run.ok_or_else(overtaken)?;
        if run.cancel == Cancel::No {
            return Ok(());
        }
        run.cancel = Cancel::Seen;
        Err(Fault::cancelled())
    }

    /// Changes a job that is still its handler's, and gives its record if that changed anything.
    fn steer(
        &mut self,
        id: &str,
        change: impl FnOnce(&mut JobRecord, &mut Cancel) -> bool,
    ) -> Option<JobRecord> {
        let is_it = |run: &&mut Run| run.job.as_ref().is_some_and(|job| *job.id == *id);
        let run = self
            .runs
            .iter_mut()
            .filter(|run| run.is_live())
            .find(is_it)?;
        let job = run.job.as_deref_mut()?;
        change(job, &mut run.cancel).then(|| job.clone())
    }

    pub(super) fn live_job(&mut self, serial: u64) -> Option<&mut JobRecord> {
        let run = self.run_mut(serial).filter(|run| run.is_live())?;
        run.job.as_deref_mut()
    }
}

impl Runtime {
    pub(super) fn new_job(&self, draft: &Receipt, request: &mut Resolved) -> Box<JobRecord> {
        let number = self.boot.wrapping_add(draft.command_id.serial) as u32;
        Box::new(JobRecord {
            id: format!("job_{number:08x}").into(),
            action: request.name.clone(),
            owner: Some(draft.session.clone()),
            method: request.method.take().map(|method| *method),
            project: request.project.take(),
            started: draft.started,
            ..JobRecord::default()
        })
    }

    pub(crate) fn is_long(&self, action: &str) -> bool {
        (self.actions.find(action)).is_ok_and(|index| self.bound.descriptor.actions[index].long)
    }

    /// The index of the job's action.
    pub(super) fn pausable_action(&self, state: &State, job: &str) -> Result<usize, Error> {
        let action = &state.job(job)?.action;
        let index = self.actions.find(action)?;
        match self.bound.descriptor.actions[index].pausable {
            true => Ok(index),
            false => Err(unsupported(action, "paused")),
        }
    }

    pub(super) fn pause(&self, by: &Session, id: &str) -> Result<JobRecord, Error> {
        let mut state = self.enter(by);
        self.pausable_action(&state, id)?;
        if let Some(job) = state.steer(id, |job, _| !std::mem::replace(&mut job.paused, true)) {
            let by = by.clone();
            state.emit(|| Event::JobPaused { job, by });
        }
        state.job(id).cloned()
    }

    pub(super) fn resume(
        &self,
        state: &mut State,
        mut draft: Arc<Receipt>,
        spend_approval: impl FnOnce(&mut State),
    ) -> Result<(), Error> {
        let id = draft.capability.clone();
        if let Some(job) = state.steer(&id, |job, _| std::mem::take(&mut job.paused)) {
            let by = draft.session.clone();
            state.emit(|| Event::JobResumed { job, by });
        }
        Arc::make_mut(&mut draft).job = Some(Arc::new(state.job(&id)?.clone()));
        spend_approval(state);
        self.write_receipt(state, draft, Ending::done(Value::Null), None);
        Ok(())
    }

    pub(super) fn cancel(&self, by: &Session, id: &str) -> Result<JobRecord, Error> {
        let mut state = self.enter(by);
        let action = &state.job(id)?.action;
        if !self.bound.descriptor.actions[self.actions.find(action)?].cancellable {
            return Err(unsupported(action, "cancelled"));
        }
        let ask = |_: &mut JobRecord, cancel: &mut Cancel| {
            let is_first = *cancel == Cancel::No;
            if is_first {
                *cancel = Cancel::Asked;
            }
            is_first
        };
        if let Some(job) = state.steer(id, ask) {
            let cancelled = state.runs.iter_mut().filter(|run| run.cancel != Cancel::No);
            cancelled
                .filter_map(|run| run.on_cancel.take())
                .for_each(|wake| wake());
            let by = by.clone();
            state.emit(|| Event::JobCancelling { job, by });
            self.changed.notify_all();
        }
        state.job(id).cloned()
    }

    /// Shows what the operator is asked, or that they no longer are.
    pub(super) fn show_instruction(&self, serial: u64, text: Option<&str>) {
        let mut state = self.state.lock();
        let job = state.live_job(serial).map(|job| {
            job.waiting = text.map(str::to_owned);
            job.state = text.map_or(JobState::Running, |_| JobState::WaitingOperator);
            job.id.clone()
        });
        if let Some(text) = text.map(str::to_owned) {
            state.emit(|| Event::Instruction { text, job });
        }
    }
}

fn unsupported(action: &str, verb: &str) -> Error {
    let message = format!("`{action}` cannot be {verb}; wait for it, or stop the device");
    Error::new(ErrorKind::NotSupported, message)
}

impl JobHost for Runtime {
    fn preflight(&self, run: u64, max_bytes: usize) -> Result<u64, Fault> {
        self.hold_room(run, max_bytes)
    }

    fn stage(
        &self,
        run: u64,
        room: u64,
        media_type: &str,
        bytes: Vec<u8>,
        metadata: Map<String, Value>,
    ) -> Result<Artifact, Fault> {
        self.fill_room(run, room, media_type, bytes, metadata)
    }

    fn progress(&self, serial: u64, fraction: f64, details: Map<String, Value>) {
        let fraction = (fraction.clamp(0.0, 1.0) * 1000.0).round() / 1000.0;
        let mut state = self.state.lock();
        let is_heard = !state.sinks.is_empty();
        let Some(job) = state.live_job(serial) else {
            return;
        };
        let has_moved = !fraction.is_nan() && job.progress != fraction;
        if has_moved {
            job.progress = fraction;
        }
        if is_heard && (has_moved || !details.is_empty()) {
            let job = job.clone();
            state.emit(|| Event::JobProgress { job, details });
        }
    }

    fn sleep(&self, serial: u64, time: Duration) -> Result<(), Fault> {
        let going_on = |state: &State| {
            let run = state.run(serial)?;
            let is_paused = run.job.as_ref().is_some_and(|job| job.paused);
            (run.is_live() && run.cancel == Cancel::No).then_some(is_paused)
        };
        let mut state = self.state.lock();
        if !time.is_zero() {
            self.wait(&mut state, Some(time), |state| going_on(state).is_none());
        }
        self.wait(&mut state, None, |state| going_on(state) != Some(true));
        state.checkpoint(serial)
    }
}
