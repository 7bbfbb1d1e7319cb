//! A script on its own thread, as its host sees it.

use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::supervision::{Supervision, TICK};
use super::{Cause, Failure, Report, Script, sandbox};
use crate::lab::{Lab, Stopped};

/// The interpreter recurses. Only the pages that it touches are ever resident.
const STACK_BYTES: usize = 64 << 20;
/// How long a script that must end gets to come back from a device.
const GRACE: Duration = Duration::from_secs(2);

/// A script that was started. Dropping this leaves it to run, within its limits.
///
/// [`script`](crate::lab::script) has an example.
#[must_use = "`wait` gives the report"]
pub struct Running {
    supervision: Arc<Supervision>,
    outcome: Receiver<Result<Value, Failure>>,
    give_up_at: Option<Instant>,
    ended_at: Option<Instant>,
    report: Option<Report>,
}

impl Running {
    pub(super) fn start(script: Script, lab: Lab) -> Self {
        let supervision = Arc::new(Supervision::new(script, lab));
        let (sender, outcome) = sync_channel(1);
        let shared = supervision.clone();
        let thread = thread::Builder::new().name("mhp-script".into());
        let work = move || _ = sender.send(sandbox::run(shared));
        if let Err(why) = thread.stack_size(STACK_BYTES).spawn(work) {
            let message = format!("cannot start a thread for the script: {why}");
            supervision.end(Failure::new(Cause::Limit, message));
        }
        Self {
            supervision,
            outcome,
            give_up_at: None,
            ended_at: None,
            report: None,
        }
    }

    /// Its run's id in the log. A plan has none.
    pub fn run_id(&self) -> Option<&str> {
        self.supervision.lab.run_id()
    }

    /// Ends the script, and stops no device: a job that it began runs on.
    pub fn end(&self, reason: &str) {
        let message = format!("the script was ended: {reason}");
        self.supervision.end(Failure::new(Cause::Stopped, message));
    }

    /// Ends the script, and stops at once every device that it has used. A plan stops none.
    pub fn estop(&self, reason: &str) -> Vec<Stopped> {
        self.end(reason);
        let (lab, mut devices) = (&self.supervision.lab, self.supervision.devices());
        devices.retain(|_| !lab.is_plan());
        thread::scope(|scope| {
            let start = |id| {
                let stop = move || lab.estop(id, reason).ok();
                (thread::Builder::new().spawn_scoped(scope, stop)).map_err(|_| stop())
            };
            let stops: Vec<_> = devices.iter().map(String::as_str).map(start).collect();
            let stops = stops.into_iter();
            (stops.filter_map(|stop| stop.map_or_else(|done| done, |it| it.join().ok()?))).collect()
        })
    }

    /// Waits for its end.
    pub fn wait(mut self) -> Report {
        loop {
            if let Some(report) = self.poll(Duration::MAX) {
                return report;
            }
        }
    }

    /// Its report, if it ends within `patience`.
    pub fn poll(&mut self, patience: Duration) -> Option<Report> {
        let began = Instant::now();
        loop {
            let left = patience.saturating_sub(began.elapsed());
            match &self.report {
                None => self.report = self.receive(left.min(TICK)),
                Some(_) => thread::sleep(left.min(TICK)),
            }
            if self.report.is_some() && !self.is_stop_under_way() {
                return self.report.clone();
            }
            if left.is_zero() {
                return None;
            }
        }
    }

    /// A host may exit as soon as it has the report, which would cut another process's stop short.
    fn is_stop_under_way(&mut self) -> bool {
        let ended = *self.ended_at.get_or_insert_with(Instant::now);
        self.supervision.lab.site.is_relaying_since(ended)
    }

    fn receive(&mut self, patience: Duration) -> Option<Report> {
        let supervision = &self.supervision;
        let (mut failure, how) = match self.outcome.recv_timeout(patience) {
            Ok(outcome) => return Some(supervision.report(outcome)),
            Err(RecvTimeoutError::Disconnected) => {
                let failure = Failure::new(Cause::Uncaught, "the script broke off");
                (supervision.end(failure), "its thread is gone")
            }
            Err(RecvTimeoutError::Timeout) => {
                let (failure, now) = (supervision.check().err()?, Instant::now());
                if now < *self.give_up_at.get_or_insert(now + GRACE) {
                    return None;
                }
                (
                    failure,
                    "it is still inside a call, and will begin no other",
                )
            }
        };
        failure.message = format!("{}; {how}", failure.message);
        for device in supervision.devices() {
            let what = "the script's last request may be under way; look in the run log";
            supervision.leaves(&device, what.into());
        }
        Some(supervision.report(Err(failure)))
    }
}

impl fmt::Debug for Running {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Running").field(&self.run_id()).finish()
    }
}
