//! What a stream has to do, and which duty comes next. No I/O and no lock.

use std::collections::VecDeque;
use std::time::Duration;

use super::Output;
use super::input::Input;
use crate::record::Event;
use crate::rpc::Arrival;
use crate::rpc::arrival::Owed;
use crate::rpc::message::write_event;
use crate::runtime::Stamp;
use crate::sync::Instant;

/// The most calls that wait their turn, and the most bytes of their frames.
const MOST_QUEUED: usize = 1024;
const MOST_QUEUED_BYTES: usize = 4 << 20;
/// The most stops that are made at once. Each is latched as it is read.
const MOST_STOPPING: usize = 8;
/// Output is written when this much has gathered, or when nothing else is to be done.
const BATCH_BYTES: usize = 32 << 10;
/// With this much unwritten, events are dropped and no further call is started.
const MOST_UNWRITTEN: usize = 16 << 20;
/// A call that takes this long no longer holds up the quick ones behind it.
const STUCK: Duration = Duration::from_millis(20);

pub(super) enum Duty {
    Stop(Arrival),
    /// The next call in order.
    Turn(Arrival),
    /// A quick call, ahead of a stuck one.
    Aside(Arrival),
    /// A reply that can wait no longer for the action that another thread runs.
    Overdue(Owed),
    Write(Output, Vec<u8>),
    Read(Input),
}

#[derive(Default)]
pub(super) struct Board {
    /// Each is here unless a thread is using it, or it has ended.
    pub(super) input: Option<Input>,
    pub(super) output: Option<Output>,
    pub(super) input_has_ended: bool,
    pub(super) output_has_ended: bool,
    pub(super) stops: VecDeque<Arrival>,
    /// The stops that are being made, and since when.
    pub(super) stopping: Vec<(Stamp, Instant)>,
    /// The call whose turn it is, and since when.
    pub(super) turn: Option<(Stamp, Instant)>,
    /// How many calls are being answered, those that lost their turn to a stop included.
    pub(super) answering: usize,
    /// The latest `jobs/resume`, until it is answered. No pause passes it.
    pub(super) resume: Option<Stamp>,
    /// One for each thread that runs a short action, until that ends or the reply is due.
    pub(super) owed: Vec<Owed>,
    queue: VecDeque<(Arrival, usize)>,
    queued_bytes: usize,
    unwritten: Vec<u8>,
    missed_events: u64,
}

impl Board {
    pub(super) fn next_duty(&mut self) -> Option<Duty> {
        if self.stopping.len() < MOST_STOPPING
            && let Some(stop) = self.stops.pop_front()
        {
            self.stopping.push((stop.stamp(), Instant::now()));
            self.answering += 1;
            return Some(Duty::Stop(stop));
        }
        if let Some(owed) = self.take_owed(Owed::is_due) {
            return Some(Duty::Overdue(owed));
        }
        if self.unwritten.len() >= BATCH_BYTES
            && let Some(write) = self.write_duty()
        {
            return Some(write);
        }
        (self.call_duty())
            .or_else(|| self.write_duty())
            .or_else(|| self.input.take().map(Duty::Read))
    }

    pub(super) fn take_owed(&mut self, is_it: impl Fn(&Owed) -> bool) -> Option<Owed> {
        let place = self.owed.iter().position(is_it)?;
        Some(self.owed.remove(place))
    }

    fn call_duty(&mut self) -> Option<Duty> {
        if self.queue.is_empty() || self.unwritten.len() >= MOST_UNWRITTEN {
            return None;
        }
        let is_free = self.turn.is_none() && self.stopping.is_empty();
        let may_pass =
            |call: &Arrival| call.is_quick() && !(call.is_pause() && self.resume.is_some());
        let place = match is_free {
            true => 0,
            false if self.is_stuck() => self.queue.iter().position(|(call, _)| may_pass(call))?,
            false => return None,
        };
        let (call, bytes) = self.queue.remove(place)?;
        self.queued_bytes -= bytes;
        self.answering += 1;
        if !is_free {
            return Some(Duty::Aside(call));
        }
        self.turn = Some((call.stamp(), Instant::now()));
        Some(Duty::Turn(call))
    }

    fn write_duty(&mut self) -> Option<Duty> {
        let output = self.output.take_if(|_| !self.unwritten.is_empty())?;
        let bytes = std::mem::take(&mut self.unwritten);
        if let missed @ 1.. = std::mem::take(&mut self.missed_events) {
            self.post_event(&Event::Gap { missed });
        }
        Some(Duty::Write(output, bytes))
    }

    pub(super) fn is_stuck(&self) -> bool {
        (self.turn.iter().chain(&self.stopping)).any(|(_, since)| since.elapsed() >= STUCK)
    }

    /// Every call that was read has had its turn.
    pub(super) fn is_drained(&self) -> bool {
        self.queue.is_empty()
            && self.turn.is_none()
            && self.stops.is_empty()
            && self.stopping.is_empty()
    }

    pub(super) fn is_flushed(&self) -> bool {
        self.output_has_ended || (self.output.is_some() && self.unwritten.is_empty())
    }

    /// Nothing can become due until a thread ends what it is doing, or an event comes.
    pub(super) fn is_at_rest(&self) -> bool {
        self.queue.is_empty()
            && self.stops.is_empty()
            && self.owed.is_empty()
            && self.unwritten.is_empty()
    }

    pub(super) fn has_room(&self) -> bool {
        self.queue.len() < MOST_QUEUED && self.queued_bytes < MOST_QUEUED_BYTES
    }

    pub(super) fn is_half_empty(&self) -> bool {
        self.queue.len() <= MOST_QUEUED / 2 && self.queued_bytes <= MOST_QUEUED_BYTES / 2
    }

    /// Otherwise the device is latched already, and reading may wait.
    pub(super) fn has_room_for_stop(&self) -> bool {
        self.stops.len() < MOST_QUEUED
    }

    pub(super) fn enqueue(&mut self, call: Arrival, bytes: usize) {
        if call.is_resume() {
            self.resume = Some(call.stamp());
        }
        self.queued_bytes += bytes;
        self.queue.push_back((call, bytes));
    }

    pub(super) fn post_reply(&mut self, reply: &[u8]) {
        if reply.is_empty() || self.output_has_ended {
            return;
        }
        // To stop reading instead would hide a stop from a caller that never listens.
        if self.unwritten.len() >= 2 * MOST_UNWRITTEN {
            self.missed_events += 1;
        } else {
            self.unwritten.extend_from_slice(reply);
            self.unwritten.push(b'\n');
        }
    }

    pub(super) fn post_event(&mut self, event: &Event) {
        if self.unwritten.len() >= MOST_UNWRITTEN {
            self.missed_events += 1;
        } else if !self.output_has_ended {
            write_event(&mut self.unwritten, event);
            self.unwritten.push(b'\n');
        }
    }

    pub(super) fn end_output(&mut self) {
        (self.output_has_ended, self.output, self.unwritten) = (true, None, Vec::new());
    }
}
