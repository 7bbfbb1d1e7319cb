//! One run: where its effects are recorded, and whether a stop has ended it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::log::{Fact, Journal};
use super::plan::Plan;
use crate::record::{Error, ErrorKind};

pub(super) struct Run {
    mode: Mode,
    state: Mutex<State>,
    halted: Condvar,
}

enum Mode {
    /// The lab's own run, which may reset a device and go on.
    Lasting(Arc<Journal>),
    Stoppable(Arc<Journal>),
    Planned(Plan),
}

#[derive(Default)]
struct State {
    used: BTreeSet<String>,
    stopped: Option<String>,
}

impl Run {
    pub(super) fn lasting(home: &Path, name: &str) -> Self {
        Self::new(Mode::Lasting(Journal::new(home, name).into()))
    }

    pub(super) fn stoppable(home: &Path, name: &str) -> Self {
        Self::new(Mode::Stoppable(Journal::new(home, name).into()))
    }

    pub(super) fn planned() -> Self {
        Self::new(Mode::Planned(Plan::default()))
    }

    fn new(mode: Mode) -> Self {
        Self {
            mode,
            state: Mutex::default(),
            halted: Condvar::new(),
        }
    }

    pub(super) fn journal(&self) -> Option<&Arc<Journal>> {
        match &self.mode {
            Mode::Lasting(journal) | Mode::Stoppable(journal) => Some(journal),
            Mode::Planned(_) => None,
        }
    }

    pub(super) fn plan(&self) -> Option<&Plan> {
        match &self.mode {
            Mode::Planned(plan) => Some(plan),
            _ => None,
        }
    }

    /// Logs what has happened whether or not it can be logged.
    pub(super) fn record(&self, fact: Fact) {
        if let Some(journal) = self.journal() {
            journal.record(fact);
        }
    }

    pub(super) fn touch(&self, device: &str) {
        self.state.lock().used.insert(device.to_owned());
    }

    pub(super) fn has_used(&self, device: &str) -> bool {
        self.state.lock().used.contains(device)
    }

    pub(super) fn halt(&self, reason: &str) {
        self.state
            .lock()
            .stopped
            .get_or_insert_with(|| reason.into());
        self.halted.notify_all();
    }

    /// A reset lets the lab's own run go on. Any other cannot make one once it is stopped.
    pub(super) fn note_reset(&self) {
        if let Mode::Lasting(_) = self.mode {
            self.state.lock().stopped = None;
        }
    }

    pub(super) fn stopped(&self) -> Option<String> {
        self.state.lock().stopped.clone()
    }

    pub(super) fn check_may_act(&self) -> Result<(), Error> {
        match self.mode {
            Mode::Lasting(_) => Ok(()),
            _ => self.sleep(Duration::ZERO),
        }
    }

    pub(super) fn sleep(&self, time: Duration) -> Result<(), Error> {
        let mut state = self.state.lock();
        if !time.is_zero() {
            (self.halted).wait_while_for(&mut state, |state| state.stopped.is_none(), time);
        }
        state.stopped.as_ref().map_or(Ok(()), |reason| {
            let message = format!("a stop has ended this run ({reason}); reset, then start anew");
            Err(Error::new(ErrorKind::EStopActive, message))
        })
    }
}
