//! Where a remote device's events arrive, for subscribers and for those who wait on a job.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use serde_json::Value;

use super::foreign;
use super::wire::Message;
use crate::record::Event;
use crate::runtime::{Events, Sink};

#[derive(Default)]
pub(super) struct Inbox {
    state: Mutex<State>,
    changed: Condvar,
    /// The device has said that `stopped: true` means observed.
    pub(super) observes_stops: AtomicBool,
}

#[derive(Default)]
struct State {
    sinks: Vec<Box<dyn Sink>>,
    /// Counts the times that a job ended, or may have unheard.
    endings: u64,
    /// Counts the times that a latch was set or lifted, or may have been unheard.
    upsets: u64,
    is_closed: bool,
}

impl Inbox {
    /// Takes a notification. One that we do not know is skipped.
    pub(super) fn receive(&self, message: Message) {
        let Some(Value::String(method)) = message.get("method") else {
            return;
        };
        let mut state = self.state.lock();
        self.count(&mut state, method);
        if !state.sinks.is_empty()
            && let Ok(mut event) = serde_json::from_value(message.into())
        {
            if let Event::Estop { report, .. } = &mut event
                && !self.observes_stops.load(SeqCst)
            {
                foreign::demote(report);
            }
            state.sinks.retain_mut(|sink| sink.deliver(&event));
        }
    }

    /// Takes a notification by its method alone, if nobody would read the rest and it starts as our
    /// own server writes it.
    pub(super) fn skim(&self, frame: &[u8]) -> bool {
        let method = (frame.strip_prefix(br#"{"jsonrpc":"2.0","method":""#))
            .and_then(|rest| str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok());
        let Some(method) = method.filter(|method| !method.contains('\\')) else {
            return false;
        };
        let mut state = self.state.lock();
        let is_unread = state.sinks.is_empty();
        if is_unread {
            self.count(&mut state, method);
        }
        is_unread
    }

    fn count(&self, state: &mut State, method: &str) {
        let is_gap = method == "notifications/events/gap";
        if is_gap || method.starts_with("notifications/safety/") {
            state.upsets += 1;
        }
        if is_gap || method == "notifications/jobs/finished" {
            state.endings += 1;
            self.changed.notify_all();
        }
    }

    /// Events flow from now on. After a break, subscribers are told of the gap.
    pub(super) fn resume(&self, was_broken: bool) {
        let mut state = self.state.lock();
        state.endings += 1;
        self.changed.notify_all();
        if was_broken {
            state.upsets += 1;
            let gap = Event::Gap { missed: 0 };
            state.sinks.retain_mut(|sink| sink.deliver(&gap));
        }
    }

    /// No event will come again.
    pub(super) fn close(&self) {
        let mut state = self.state.lock();
        (state.is_closed, state.sinks) = (true, Vec::new());
        state.endings += 1;
        self.changed.notify_all();
    }

    pub(super) fn subscribe(&self) -> Events {
        let (sink, events) = Events::channel();
        let mut state = self.state.lock();
        if !state.is_closed {
            state.sinks.push(sink);
        }
        events
    }

    pub(super) fn endings(&self) -> u64 {
        self.state.lock().endings
    }

    pub(super) fn upsets(&self) -> u64 {
        self.state.lock().upsets
    }

    /// Counts a stop or a reset of our own, whose event may never be heard.
    pub(super) fn upset(&self) {
        self.state.lock().upsets += 1;
    }

    /// Waits for more endings than `seen`, and says whether one came.
    pub(super) fn await_ending(&self, seen: u64, deadline: Instant) -> bool {
        let mut state = self.state.lock();
        while state.endings == seen && !self.changed.wait_until(&mut state, deadline).timed_out() {}
        state.endings != seen
    }
}
