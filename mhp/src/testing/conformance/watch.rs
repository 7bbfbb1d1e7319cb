//! Records what a driver does with its link, and stages one mishap.

use std::time::Duration;

use crate::link::{Moment, Tap};
use crate::sync::{Condvar, Instant, Mutex};

/// The most frames of the effect whose reply is lost that are kept.
const MOST_FRAMES: usize = 64;

/// Effects count from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Mishap {
    #[default]
    None,
    LoseReply(usize),
    /// Holds the handler after this many effects.
    HoldAfter(usize),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Seen {
    mishap: Mishap,
    pub handlers_begun: usize,
    pub handlers_ended: usize,
    pub effects: usize,
    /// Of the effect whose reply is lost.
    pub frames: Vec<String>,
    pub stops: usize,
    pub observations: usize,
    pub is_held: bool,
}

#[derive(Debug, Default)]
pub(super) struct Watch {
    seen: Mutex<Seen>,
    changed: Condvar,
}

impl Watch {
    /// Forgets what came before.
    pub fn stage(&self, mishap: Mishap) {
        *self.seen.lock() = Seen {
            mishap,
            ..Seen::default()
        };
    }

    pub fn release(&self) {
        self.seen.lock().mishap = Mishap::None;
        self.changed.notify_all();
    }

    pub fn seen(&self) -> Seen {
        self.seen.lock().clone()
    }

    /// Says whether it came within `patience`.
    pub fn wait(&self, patience: Duration, has_come: impl Fn(&Seen) -> bool) -> bool {
        let deadline = Instant::now() + patience;
        let mut seen = self.seen.lock();
        while !has_come(&seen) && !self.changed.wait_until(&mut seen, deadline).timed_out() {}
        has_come(&seen)
    }
}

impl Seen {
    fn loses_reply(&self) -> bool {
        self.mishap == Mishap::LoseReply(self.effects)
    }
}

impl Tap for Watch {
    fn note(&self, moment: Moment<'_>) {
        let mut seen = self.seen.lock();
        let may_hold = match moment {
            Moment::HandlerBegins => seen.handlers_begun == 0,
            Moment::EffectEnded => true,
            _ => false,
        };
        match moment {
            Moment::HandlerBegins => seen.handlers_begun += 1,
            Moment::HandlerEnded => seen.handlers_ended += 1,
            Moment::EffectBegins => seen.effects += 1,
            Moment::Frame(text) if seen.loses_reply() && seen.frames.len() < MOST_FRAMES => {
                seen.frames.push(text.into());
            }
            Moment::Stop => seen.stops += 1,
            Moment::Observation => seen.observations += 1,
            Moment::Frame(_) | Moment::EffectEnded => {}
        }
        self.changed.notify_all();
        while may_hold && seen.mishap == Mishap::HoldAfter(seen.effects) {
            seen.is_held = true;
            self.changed.wait(&mut seen);
        }
    }

    fn loses_reply(&self) -> bool {
        self.seen.lock().loses_reply()
    }
}
