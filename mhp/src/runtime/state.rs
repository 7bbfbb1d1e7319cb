//! Everything about a device that changes.

use std::sync::Arc;

use super::approvals::Approvals;
use super::artifacts::Artifacts;
use super::commands::Commands;
use super::lease::Lease;
use super::rehearsals::Rehearsals;
use super::run::Run;
use super::window::Window;
use super::{Runtime, Sink, Stamp};
use crate::record::{DeviceState, Event, JobRecord, Status};
use crate::request::{Latch, Ledger};
use crate::sync::Instant;

/// The most finished jobs that are remembered.
const MOST_FINISHED_JOBS: usize = 1024;

#[derive(Default)]
pub(super) struct State {
    pub(super) ledger: Ledger,
    pub(super) fault_reason: Option<String>,
    /// Requests that arrived before it never start.
    pub(super) void_before: Stamp,
    /// How many threads are sending or observing a stop.
    pub(super) halts: usize,
    /// Why the instrument has not taken the latest stop.
    pub(super) stop_error: Option<String>,
    /// The command that is between its checks and its effect. Nothing else may change what it
    /// checked, so a write holds this to its end, and an action until its job is listed.
    pub(super) slot: Option<u64>,
    pub(super) runs: Vec<Run>,
    pub(super) commands: Commands,
    pub(super) finished_jobs: Window<Arc<JobRecord>, MOST_FINISHED_JOBS>,
    pub(super) jobs_ever_finished: u64,
    pub(super) lease: Option<Lease>,
    pub(super) approvals: Approvals,
    pub(super) artifacts: Artifacts,
    pub(super) rehearsals: Rehearsals,
    pub(super) sinks: Vec<Box<dyn Sink>>,
    /// When the marker may go, if nothing more happens.
    pub(super) marker_lingers_until: Option<Instant>,
    pub(super) closed: bool,
    /// An exit has waited in vain for an effect, so no later step of it waits again.
    pub(super) has_given_up: bool,
}

impl State {
    pub(super) fn run(&self, serial: u64) -> Option<&Run> {
        self.runs.iter().find(|run| run.serial() == serial)
    }

    pub(super) fn run_mut(&mut self, serial: u64) -> Option<&mut Run> {
        self.runs.iter_mut().find(|run| run.serial() == serial)
    }

    pub(super) fn active_jobs(&self) -> impl Iterator<Item = &JobRecord> {
        self.runs.iter().filter_map(|run| run.job.as_deref())
    }

    pub(super) fn free_slot(&mut self, serial: u64) {
        self.slot.take_if(|holder| *holder == serial);
    }

    pub(super) fn device_state(&self) -> DeviceState {
        match self.ledger.latch() {
            Some(Latch::Estop) => DeviceState::Estop,
            Some(Latch::Fault) => DeviceState::Fault,
            None if self.active_jobs().next().is_none() => DeviceState::Idle,
            None | Some(Latch::Cancel) => DeviceState::Busy,
        }
    }

    /// Under the lock, so that every subscriber sees events in the order in which they happened.
    pub(super) fn emit(&mut self, event: impl FnOnce() -> Event) {
        if !self.sinks.is_empty() {
            let event = event();
            self.sinks.retain_mut(|sink| sink.deliver(&event));
        }
    }
}

impl Runtime {
    pub(super) fn status(&self, state: &State) -> Status {
        Status {
            state: state.device_state(),
            fault_reason: state.fault_reason.clone(),
            lease: state.lease.as_ref().map(|lease| lease.holder.clone()),
            proof: (state.ledger.proof())
                .and_then(|proof| self.while_live(|| self.proof_id(proof)).ok()),
        }
    }

    pub(super) fn proof_id(&self, proof: u64) -> String {
        format!(
            "{}{proof}",
            crate::record::StopReport::proof_prefix(self.boot)
        )
    }

    pub(crate) fn device_state(&self) -> DeviceState {
        self.state.lock().device_state()
    }
}
