//! How devices are now, which no index can say.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Entry;
use crate::record::{DeviceState, Error};
use crate::sync::{self, Condvar, Instant, Mutex};

const PATIENCE: Duration = Duration::from_millis(500);
const FRESH_FOR: Duration = Duration::from_secs(2);
/// Each has a thread, and a device that hangs keeps its one.
const MOST_PINGS: usize = 512;

/// A device's state, as far as a directory can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Presence {
    /// It takes effects.
    Idle,
    /// A job runs.
    Busy,
    /// It is latched after an unknown outcome.
    Fault,
    /// It is latched after a stop.
    Estop,
    /// It did not answer a ping in half a second.
    Unreachable,
    /// It has not been asked.
    Unknown,
}

impl From<DeviceState> for Presence {
    fn from(state: DeviceState) -> Self {
        match state {
            DeviceState::Idle => Self::Idle,
            DeviceState::Busy => Self::Busy,
            DeviceState::Fault => Self::Fault,
            DeviceState::Estop => Self::Estop,
        }
    }
}

type Ping = dyn Fn(&Entry) -> Result<DeviceState, Error> + Send + Sync;

/// The last word from each device that has been pinged.
#[derive(Default)]
pub(super) struct Roll {
    pub(super) ping: Option<Arc<Ping>>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    book: Mutex<Book>,
    answered: Condvar,
}

#[derive(Default)]
struct Book {
    heard: HashMap<Box<str>, (Presence, Instant)>,
    /// The entry that each ping in flight is for.
    asked: HashMap<Box<str>, Arc<Entry>>,
    threads: usize,
}

impl Book {
    fn is_fresh(&self, id: &str) -> bool {
        (self.heard.get(id)).is_some_and(|(_, when)| when.elapsed() < FRESH_FOR)
    }

    fn hear(&mut self, entry: &Entry, presence: Presence) {
        (self.heard).insert(entry.id().into(), (presence, Instant::now()));
    }

    fn last_known(&self, entry: &Entry) -> Presence {
        let on_card = || Presence::deserialize(entry.card().get("state")?).ok();
        let heard = self.heard.get(entry.id()).map(|(presence, _)| *presence);
        heard.or_else(on_card).unwrap_or(Presence::Unknown)
    }
}

impl Roll {
    pub(super) fn last_known(&self, entry: &Entry) -> Presence {
        self.shared.book.lock().last_known(entry)
    }

    /// Pings those not heard from lately, all at once and against one deadline.
    pub(super) fn call<'a>(&self, entries: impl Iterator<Item = &'a Arc<Entry>>) {
        let Some(ping) = &self.ping else { return };
        let mut book = self.shared.book.lock();
        let mut awaited: Vec<_> = entries.filter(|it| !book.is_fresh(it.id())).collect();
        let start = Instant::now();
        awaited.retain(|it| book.asked.contains_key(it.id()) || self.ask(&mut book, ping, it));
        loop {
            awaited.retain(|it| book.asked.contains_key(it.id()));
            match PATIENCE.checked_sub(start.elapsed()) {
                Some(left) if !awaited.is_empty() => {
                    self.shared.answered.wait_for(&mut book, left);
                }
                _ => break,
            }
        }
        for silent in awaited {
            book.hear(silent, Presence::Unreachable);
        }
    }

    /// False if there is no thread for it.
    fn ask(&self, book: &mut Book, ping: &Arc<Ping>, entry: &Arc<Entry>) -> bool {
        let (shared, ping, asked) = (self.shared.clone(), ping.clone(), entry.clone());
        let listen = move || {
            let presence = ping(&asked).map_or(Presence::Unreachable, Presence::from);
            // A ping may own a connection, which must not outlive a directory that has its answer.
            drop(ping);
            let mut book = shared.book.lock();
            book.threads -= 1;
            // The entry may have been replaced since, by one with another target.
            if (book.asked.get(asked.id())).is_some_and(|it| Arc::ptr_eq(it, &asked)) {
                book.asked.remove(asked.id());
                book.hear(&asked, presence);
            }
            shared.answered.notify_all();
        };
        let is_asked = book.threads < MOST_PINGS && sync::spawn("mhp-ping", listen).is_ok();
        if is_asked {
            book.threads += 1;
            book.asked.insert(entry.id().into(), entry.clone());
        }
        is_asked
    }

    pub(super) fn forget(&self, id: &str) {
        let mut book = self.shared.book.lock();
        book.heard.remove(id);
        book.asked.remove(id);
    }

    pub(super) fn tally<'a>(
        &self,
        entries: impl Iterator<Item = &'a Arc<Entry>>,
    ) -> BTreeMap<Presence, usize> {
        let (book, mut tally) = (self.shared.book.lock(), BTreeMap::new());
        for entry in entries {
            *tally.entry(book.last_known(entry)).or_default() += 1;
        }
        tally.remove(&Presence::Unknown);
        tally
    }
}
