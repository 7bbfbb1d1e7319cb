//! Keeps the marker in step with the device, and starts latched where one was left.

use std::sync::Arc;
use std::time::Duration;

use super::Runtime;
use super::marker::{Note, Unsettled};
use super::state::State;
use crate::record::{self, DeviceState, Error, ErrorKind, JobRecord, JobState, Outcome};
use crate::request::Latch;
use crate::sync::{Instant, MutexGuard};

/// How long the marker outlasts an effect, so that a burst syncs once.
const LINGER: Duration = Duration::from_secs(1);

impl State {
    fn note(&self) -> Note {
        let unsettled = self.runs.iter().map(|run| Unsettled {
            command: run.draft.command_id,
            operation: run.draft.operation,
            capability: run.draft.capability.clone(),
            session: run.draft.session.clone(),
            job: run.job.clone(),
        });
        Note {
            latch: self.ledger.latch().map(|latch| match latch {
                Latch::Estop => DeviceState::Estop,
                Latch::Fault | Latch::Cancel => DeviceState::Fault,
            }),
            reason: self.fault_reason.clone(),
            doubt: (self.ledger.doubt().map(str::to_owned)).or_else(|| {
                let is_overtaken = self.ledger.latch().is_some() && !self.ledger.is_quiet();
                is_overtaken.then(|| "an effect was in flight, and may yet land".to_owned())
            }),
            unsettled: unsettled.collect(),
        }
    }
}

impl Runtime {
    /// Puts the device's latch and runs on the disk.
    pub(super) fn mark(&self) -> Result<(), Error> {
        let Some(marker) = &self.marker else {
            return Ok(());
        };
        let mut files = marker.files();
        let note = self.state.lock().note();
        files.write(&note).map_err(|error| {
            let message = format!(
                "the device cannot write its restart marker, so nothing was sent: {error}; \
                 check its state folder"
            );
            Error::new(ErrorKind::Failed, message)
        })
    }

    /// Notes that a run has ended, and has the timer remove the marker if no other follows.
    pub(super) fn linger(&self, mut state: MutexGuard<'_, State>) {
        if self.marker.is_none() {
            return;
        }
        let until = Instant::now() + LINGER;
        if state.marker_lingers_until.replace(until).is_none() {
            self.alarm.notify_all();
        }
        let is_closed = state.closed;
        drop(state);
        match is_closed {
            true => self.sweep_marker(),
            false => _ = self.mark(),
        }
    }

    /// Removes the marker, unless something is latched or unsettled.
    pub(super) fn sweep_marker(&self) {
        let Some(marker) = &self.marker else { return };
        let mut files = marker.files();
        let note = self.state.lock().note();
        match note.is_empty() {
            true => files.remove(),
            false => _ = files.write(&note),
        }
    }

    /// Leaves the state folder to the next process, unless a job is carrying on.
    pub(super) fn unmark(&self) {
        self.sweep_marker();
        let is_idle = self.state.lock().runs.is_empty();
        if let Some(marker) = self.marker.as_ref().filter(|_| is_idle) {
            marker.files().unlock();
        }
    }

    pub(super) fn recover(&self) {
        let Some(left) = (self.marker.as_ref()).and_then(|it| it.files().left_behind()) else {
            return;
        };
        let note = left.unwrap_or_else(|why| Note {
            reason: Some(format!("the last process left a marker, and {why}")),
            doubt: Some("nothing is known of what the last process sent".to_owned()),
            ..Note::default()
        });
        let requests: Vec<String> = note.unsettled.iter().map(describe).collect();
        let crash = (!requests.is_empty()).then(|| {
            let requests = requests.join(" and ");
            format!("the last process ended during {requests}, whose outcome is unknown")
        });
        let mut state = self.state.lock();
        // A simulator ends with its process, and keeps no command in a buffer.
        if let Some(doubt) = (note.doubt.or(crash.clone())).filter(|_| !self.options.simulated) {
            state.ledger.cast_doubt(doubt);
        }
        for job in note.unsettled.into_iter().filter_map(|it| it.job) {
            let job = JobRecord {
                state: JobState::Failed,
                outcome: Some(Outcome::Unknown),
                error: crash.clone(),
                paused: false,
                waiting: None,
                finished: Some(record::now()),
                ..*job
            };
            state.finished_jobs.push(Arc::new(job), 0);
        }
        state.fault_reason = note.reason.or(crash);
        let latch = match note.latch {
            Some(DeviceState::Estop) => Latch::Estop,
            _ => Latch::Fault,
        };
        if latch == Latch::Fault {
            let abrupt = "the last process ended abruptly, just after an effect";
            state.fault_reason.get_or_insert_with(|| abrupt.to_owned());
        }
        let halt = self.engage(&mut state, latch);
        drop(state);
        self.halt(halt);
    }
}

fn describe(request: &Unsettled) -> String {
    let operation = request.operation.as_str();
    let job = request.job.iter().map(|job| format!("{}, ", job.id));
    let (job, command): (String, _) = (job.collect(), request.command);
    format!("{operation} `{}` ({job}{command})", request.capability)
}
