//! What a script's thread shares with its host: whether it must end, and what it has left.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

use super::{Cause, Failure, Report, Script};
use crate::lab::Lab;

/// How often a wait looks for a reason to end.
pub(super) const TICK: Duration = Duration::from_millis(20);

pub(super) struct Supervision {
    pub(super) script: Script,
    pub(super) lab: Lab,
    began: Instant,
    state: Mutex<State>,
    /// Whether the state has an ending, for the interpreter to ask at each operation.
    is_ending: AtomicBool,
}

#[derive(Default)]
struct State {
    /// Once set it stays, so an end that is caught somehow comes again at the next operation.
    ending: Option<Failure>,
    /// The time that a plan has not waited.
    skipped: Duration,
    output: String,
    is_cut: bool,
    /// Each device that was used, with what is unsettled on it.
    devices: BTreeMap<String, Vec<String>>,
}

impl Supervision {
    pub(super) fn new(script: Script, lab: Lab) -> Self {
        Self {
            script,
            lab,
            began: Instant::now(),
            state: Mutex::default(),
            is_ending: AtomicBool::new(false),
        }
    }

    pub(super) fn elapsed(&self) -> Duration {
        (self.began.elapsed()).saturating_add(self.state.lock().skipped)
    }

    pub(super) fn skip(&self, time: Duration) {
        let mut state = self.state.lock();
        state.skipped = state.skipped.saturating_add(time);
    }

    /// Ends the script, and has the lab refuse whatever it still asks for. The first reason stands.
    pub(super) fn end(&self, failure: Failure) -> Failure {
        let failure = self.state.lock().ending.get_or_insert(failure).clone();
        self.is_ending.store(true, Relaxed);
        self.lab.run.halt(&failure.message);
        failure
    }

    pub(super) fn is_ending(&self) -> bool {
        self.is_ending.load(Relaxed)
    }

    /// Fails once the script must end.
    pub(super) fn check(&self) -> Result<(), Failure> {
        if let Some(failure) = &self.state.lock().ending {
            return Err(failure.clone());
        }
        if let Some(reason) = self.lab.stopped() {
            let message = format!("a stop ended the script: {reason}");
            return Err(self.end(Failure::new(Cause::Stopped, message)));
        }
        let most = self.script.limits.time;
        if self.elapsed() >= most {
            let mut message = format!("the script reached its time limit of {most:?}");
            if self.lab.is_plan() {
                message += "; nothing changes in a plan, so wait with `wait_for`, not in a loop";
            }
            return Err(self.end(Failure::new(Cause::Limit, message)));
        }
        Ok(())
    }

    /// Output past the limit is dropped: it is no reason to leave a procedure half done.
    pub(super) fn print(&self, line: &str) {
        let most = self.script.limits.output_bytes;
        let mut state = self.state.lock();
        if state.is_cut {
            return;
        }
        state.is_cut = state.output.len() + line.len() >= most;
        let line = match state.is_cut {
            true => &format!("(the output is cut here, at its limit of {most} bytes)"),
            false => line,
        };
        state.output.extend([line, "\n"]);
        drop(state);
        if let Some(listener) = &self.script.listener {
            listener(line);
        }
    }

    pub(super) fn uses(&self, device: &str) {
        self.state.lock().devices.entry(device.into()).or_default();
    }

    pub(super) fn devices(&self) -> Vec<String> {
        self.state.lock().devices.keys().cloned().collect()
    }

    pub(super) fn leaves(&self, device: &str, what: String) {
        let mut state = self.state.lock();
        state.devices.entry(device.into()).or_default().push(what);
    }

    pub(super) fn report(&self, outcome: Result<Value, Failure>) -> Report {
        let steps = self.lab.steps();
        let state = self.state.lock();
        let mut unsettled = Vec::new();
        for (device, left) in &state.devices {
            unsettled.extend(left.iter().map(|what| format!("{device}: {what}")));
        }
        Report {
            ok: outcome.is_ok() && steps.iter().all(|step| step.refusal().is_none()),
            run: self.lab.run_id().map(String::from),
            failure: outcome.as_ref().err().cloned(),
            result: outcome.unwrap_or_default(),
            output: state.output.clone(),
            steps,
            unsettled,
        }
    }
}
