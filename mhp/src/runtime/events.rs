//! Subscribers, none of which can hold the device up.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::Runtime;
use super::window::weight;
use crate::record::Event;
use crate::sync::{Condvar, Instant, Mutex};

/// The most events, and the most bytes of their values, that wait for one subscriber.
const MOST_QUEUED: usize = 1024;
const MOST_QUEUED_BYTES: usize = 16 << 20;

/// Takes a device's events. It is dropped when the device closes.
pub(crate) trait Sink: Send {
    /// Runs under the device's lock, so it must not block. `false` unsubscribes.
    fn deliver(&mut self, event: &Event) -> bool;

    /// Nobody is listening any more, so it can go without waiting for an event.
    fn is_abandoned(&self) -> bool {
        false
    }
}

/// A device's events, in order, until it closes.
///
/// At most 1,024 wait here. A subscriber that falls further behind loses the oldest, and gets an
/// [`Event::Gap`] in their place.
///
/// [`client`](crate::client) has an example.
#[must_use = "dropping it ends the subscription"]
pub struct Events(Arc<Mailbox>);

opaque_debug!(Events);

#[derive(Default)]
struct Mailbox {
    queue: Mutex<Queue>,
    arrived: Condvar,
}

#[derive(Default)]
struct Queue {
    events: VecDeque<(Event, usize)>,
    bytes: usize,
    missed: u64,
    ended: bool,
}

struct Post(Weak<Mailbox>);

impl Events {
    pub(crate) fn channel() -> (Box<dyn Sink>, Self) {
        let mailbox = Arc::default();
        (Box::new(Post(Arc::downgrade(&mailbox))), Self(mailbox))
    }

    /// The next event, if one comes within `patience`.
    pub fn next_within(&mut self, patience: Duration) -> Option<Event> {
        self.receive(Instant::now().checked_add(patience))
    }

    fn receive(&self, deadline: Option<Instant>) -> Option<Event> {
        let Mailbox { queue, arrived } = &*self.0;
        let mut queue = queue.lock();
        while queue.events.is_empty() && !queue.ended {
            match deadline {
                Some(deadline) if arrived.wait_until(&mut queue, deadline).timed_out() => break,
                Some(_) => {}
                None => arrived.wait(&mut queue),
            }
        }
        match std::mem::take(&mut queue.missed) {
            0 => queue.pop(),
            missed => Some(Event::Gap { missed }),
        }
    }
}

impl Queue {
    fn pop(&mut self) -> Option<Event> {
        let (event, bytes) = self.events.pop_front()?;
        self.bytes -= bytes;
        Some(event)
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        self.receive(None)
    }
}

impl Sink for Post {
    fn deliver(&mut self, event: &Event) -> bool {
        let Some(mailbox) = self.0.upgrade() else {
            return false;
        };
        let bytes = match event {
            Event::Signal { value, .. } | Event::SettingChanged { value, .. } => weight(value),
            Event::JobFinished { job } => weight(&job.result),
            Event::JobProgress { details, .. } => details.values().map(weight).sum(),
            _ => 0,
        };
        let mut queue = mailbox.queue.lock();
        queue.bytes += bytes;
        while (queue.events.len() >= MOST_QUEUED || queue.bytes > MOST_QUEUED_BYTES)
            && queue.pop().is_some()
        {
            queue.missed += 1;
        }
        queue.events.push_back((event.clone(), bytes));
        mailbox.arrived.notify_one();
        true
    }

    fn is_abandoned(&self) -> bool {
        self.0.strong_count() == 0
    }
}

impl Drop for Post {
    fn drop(&mut self) {
        if let Some(mailbox) = self.0.upgrade() {
            mailbox.queue.lock().ended = true;
            mailbox.arrived.notify_all();
        }
    }
}

impl Runtime {
    pub(crate) fn subscribe(&self, sink: Box<dyn Sink>) {
        let mut state = self.state.lock();
        state.sinks.retain(|sink| !sink.is_abandoned());
        if !state.closed {
            state.sinks.push(sink);
        }
    }
}
