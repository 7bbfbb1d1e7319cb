//! A counting actuator, which notes every promise that it sees broken.
//!
//! Its lock is a real one, so looking at it is no step of the schedule.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::record::{Event, JobState};
use crate::runtime::Sink;

/// Names one request, and is the value that it sends.
pub(super) type Tag = u32;

#[derive(Clone, Default)]
pub(super) struct World(Arc<Mutex<Facts>>);

#[derive(Default)]
pub(super) struct Facts {
    pub(super) broken: Vec<String>,
    /// How often each request's effect has landed.
    pub(super) landed: BTreeMap<Tag, u32>,
    /// Moves under way, which an observation sees.
    pub(super) moving: BTreeSet<Tag>,
    /// Moves that ended by themselves.
    pub(super) arrived: BTreeSet<Tag>,
    /// A write has primed the motor. No observation sees that, and only the stop undoes it.
    is_armed: bool,
    /// Effects that have left, and not yet landed.
    pub(super) on_the_way: u32,
    pub(super) has_lost_a_reply: bool,
    /// The URI of an artifact that a handler has published.
    pub(super) staged: Option<serde_json::Value>,
    /// Why nothing may land now.
    pub(super) sealed: Option<&'static str>,
    /// It must exist whenever an effect lands.
    pub(super) marker: Option<PathBuf>,
    /// Stops are numbered as they begin.
    pub(super) stops_begun: u32,
    pub(super) latest_stop_engaged: u32,
    latest_stop_lifted: u32,
    pub(super) lifts: u32,
    /// How many stops had begun when each request arrived.
    pub(super) arrivals: BTreeMap<Tag, u32>,
}

impl World {
    pub(super) fn facts(&self) -> MutexGuard<'_, Facts> {
        self.0.lock().unwrap()
    }
}

impl Facts {
    /// A panic here would be caught as the driver's.
    pub(super) fn require(&mut self, holds: bool, promise: impl Into<String>) {
        if !holds {
            self.broken.push(promise.into());
        }
    }

    pub(super) fn land(&mut self, tag: Tag, is_a_move: bool) {
        let times = self.landed.entry(tag).or_default();
        *times += 1;
        let is_first = *times == 1;
        self.require(is_first, "an effect happened twice");
        if let Some(seal) = self.sealed {
            self.require(false, format!("an effect landed after {seal}"));
        }
        let is_current = self.arrivals[&tag] >= self.latest_stop_lifted;
        self.require(
            is_current,
            "a request ran after a stop and a reset passed it",
        );
        let is_marked = self.marker.as_ref().is_none_or(|marker| marker.exists());
        self.require(is_marked, "an effect landed with no marker on the disk");
        match is_a_move {
            true => _ = self.moving.insert(tag),
            false => self.is_armed = true,
        }
    }

    /// Whether this move is still under way. It ends by itself when `is_due`.
    pub(super) fn goes_on(&mut self, tag: Tag, is_due: bool) -> bool {
        if is_due && self.moving.remove(&tag) {
            self.arrived.insert(tag);
        }
        self.moving.contains(&tag)
    }

    pub(super) fn stop(&mut self) {
        self.moving.clear();
        self.is_armed = false;
    }

    pub(super) fn check_proof(&mut self) {
        let is_safe = self.moving.is_empty() && !self.is_armed && self.on_the_way == 0;
        self.require(
            is_safe,
            "a stop was proved while the motor was on, or could come on",
        );
        self.sealed = Some("a proof");
    }
}

/// Each request has its own session, named by its tag.
fn tag_of(session: &str) -> Option<Tag> {
    session.parse().ok()
}

/// Events come under the device's lock, so each shows the very moment of its decision.
impl Sink for World {
    fn deliver(&mut self, event: &Event) -> bool {
        let facts = &mut *self.facts();
        match event {
            Event::Reset { by, verified } => {
                if verified.contains("observed to be stopped") {
                    facts.check_proof();
                }
                let is_current = |tag| facts.arrivals[&tag] >= facts.latest_stop_engaged;
                let is_current = tag_of(by).is_none_or(is_current);
                facts.require(is_current, "a reset lifted a stop that came after it");
                facts.require(facts.on_the_way == 0, "a reset passed an effect in flight");
                (facts.sealed, facts.latest_stop_lifted) = (None, facts.latest_stop_engaged);
                facts.lifts += 1;
            }
            Event::Estop { report, .. } if report.stopped && facts.lifts == 0 => {
                facts.check_proof();
            }
            Event::JobFinished { job } if job.state == JobState::Cancelled => {
                let tag = job.owner.as_deref().and_then(tag_of);
                let is_still = tag.is_none_or(|tag| !facts.moving.contains(&tag));
                facts.require(is_still, "a job was called cancelled while it moved");
            }
            _ => {}
        }
        true
    }
}
