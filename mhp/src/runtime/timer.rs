//! What a device does by the clock: the watchdog, the marker's removal and polling.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::Runtime;
use super::state::State;
use crate::driver::WatchdogAction;
use crate::request::Latch;
use crate::sync::{self, Instant, MutexGuard};

impl Runtime {
    /// Each has its own thread, so that neither the disk nor a slow read holds up the watchdog.
    pub(super) fn start_timers(self: &Arc<Self>) -> io::Result<()> {
        let start = |name, duty: fn(&Self)| {
            let runtime = self.clone();
            sync::spawn(name, move || duty(&runtime))
        };
        if self.watchdog().is_some() {
            start("mhp-watchdog", Self::keep_watch)?;
        }
        if self.marker.is_some() {
            start("mhp-marker", Self::keep_sweeping)?;
        }
        if self.polled().next().is_some() {
            start("mhp-poll", Self::keep_polling)?;
        }
        Ok(())
    }

    /// Waits for the time that `due` gives, which may move. None once the device has closed.
    fn until(&self, due: impl Fn(&State) -> Option<Instant>) -> Option<MutexGuard<'_, State>> {
        let mut state = self.state.lock();
        while !state.closed {
            match due(&state) {
                Some(due) if due <= Instant::now() => return Some(state),
                Some(due) => _ = self.alarm.wait_until(&mut state, due),
                None => self.alarm.wait(&mut state),
            }
        }
        None
    }

    fn keep_watch(&self) {
        let due = |state: &State| state.lease.as_ref()?.deadline(self.watchdog()?);
        while let Some(mut state) = self.until(due) {
            let holder = state.lease.take().map(|lease| lease.holder);
            if self.bound.descriptor.safety.watchdog_action == WatchdogAction::Estop {
                let halt = self.engage(&mut state, Latch::Estop);
                drop(state);
                let holder = holder.unwrap_or_default();
                let reason = format!("session {holder} fell silent, or let its lease expire");
                self.estop(halt, &"watchdog".into(), Some(reason));
            }
        }
    }

    fn keep_sweeping(&self) {
        while let Some(mut state) = self.until(|state| state.marker_lingers_until) {
            state.marker_lingers_until = None;
            drop(state);
            self.sweep_marker();
        }
    }

    fn polled(&self) -> impl Iterator<Item = (usize, Duration)> {
        let signals = self.bound.descriptor.signals.iter().enumerate();
        signals.filter_map(|(index, signal)| Some((index, signal.poll?)))
    }

    fn keep_polling(&self) {
        let start = Instant::now();
        let mut schedule: Vec<_> = self.polled().map(|signal| (Some(start), signal)).collect();
        while let Some((due, (index, every))) = (schedule.iter_mut())
            .filter(|(due, _)| due.is_some())
            .min_by_key(|(due, _)| *due)
        {
            if self.until(|_| *due).is_none() {
                return;
            }
            self.poll(*index);
            // A slow instrument is given a rest, not a backlog.
            *due = Instant::now().checked_add(*every);
        }
    }
}
