//! Finding the right device among thousands, by its card.
//!
//! The index holds what does not change. A device's state is asked for when it is found.
//!
//! ```
//! use mhp::lab::directory::{Directory, Entry, Search};
//! use mhp::serde_json::json;
//!
//! let mut directory = Directory::default();
//! for (id, about) in [("spin-1", "Spins tubes"), ("bath-1", "Keeps tubes warm")] {
//!     directory.insert(Entry::new(json!({"id": id, "description": about}), format!("stdio:{id}"))?);
//! }
//! let hits = directory.search(&Search::from("warm tubes"))?;
//! assert_eq!(hits[0].entry.target(), "stdio:bath-1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entry;
mod index;
mod presence;
mod search;
mod serve;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;
use serde::Serialize;

use crate::codec::json;
use crate::record::{DeviceState, Error, ErrorKind, now};
pub use entry::Entry;
use index::Index;
pub use presence::Presence;
use presence::Roll;
use search::Candidate;
pub use search::{Hit, Search};

/// Cards, ranked by BM25. Collect it from [`Entry`]s, or [`insert`](Self::insert) them.
///
/// [`directory`](self) has an example.
#[derive(Default)]
pub struct Directory {
    slots: Vec<Option<Arc<Entry>>>,
    vacant: Vec<u32>,
    slot_of: HashMap<Box<str>, u32>,
    index: Index,
    roll: Roll,
    updated: f64,
}

/// What a directory holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// How many devices.
    pub devices: usize,
    /// When one last came or went, in Unix seconds.
    pub updated: f64,
    /// How many of each class.
    pub by_class: BTreeMap<String, usize>,
    /// How many were last known to be in each state. Nothing is pinged for this.
    pub by_state: BTreeMap<Presence, usize>,
}

impl Directory {
    /// Says how to ask a device for its state. Without this, states are those on the cards.
    ///
    /// Pings run side by side, and one at a time for each device. An answer is good for two seconds.
    #[must_use]
    pub fn pinging(
        mut self,
        ping: impl Fn(&Entry) -> Result<DeviceState, Error> + Send + Sync + 'static,
    ) -> Self {
        self.roll.ping = Some(Arc::new(ping));
        self
    }

    /// Adds a device, in place of any that has its id.
    pub fn insert(&mut self, entry: Entry) {
        self.extend([entry]);
    }

    /// Forgets a device, and says whether it was there.
    pub fn remove(&mut self, id: &str) -> bool {
        let Some(slot) = self.slot_of.remove(id) else {
            return false;
        };
        if let Some(entry) = self.slots[slot as usize].take() {
            self.index.remove(slot, &entry);
        }
        self.vacant.push(slot);
        self.roll.forget(id);
        self.updated = now();
        true
    }

    /// The best matches, best first. Ties go by id.
    ///
    /// # Errors
    /// If the limit or the query is past its bound.
    pub fn search(&self, search: &Search) -> Result<Vec<Hit>, Error> {
        search.check()?;
        let best = match self.index.scores(&search.query) {
            None => search.shortlist(self.entries().map(|entry| Candidate { score: 0.0, entry })),
            Some(scores) => {
                let scored = (scores.into_iter().zip(&self.slots)).filter(|it| it.0 > 0.0);
                search.shortlist(scored.filter_map(|(score, slot)| {
                    slot.as_ref().map(|entry| Candidate { score, entry })
                }))
            }
        };
        if search.live {
            self.roll.call(best.iter().map(|it| it.entry));
        }
        let hits = (best.iter()).map(|it| self.hit(it.entry, Some((it.score * 1e3).round() / 1e3)));
        let hits = hits.filter(|hit| search.state.is_none_or(|state| state == hit.state));
        Ok(hits.take(search.limit).collect())
    }

    /// The device with this id, and how it is now.
    pub fn get(&self, id: &str) -> Result<Hit, Error> {
        let slot = self.slot_of.get(id);
        let entry = slot.and_then(|slot| self.slots[*slot as usize].as_ref());
        let entry = entry.ok_or_else(|| {
            let message = format!("no device `{}`; search for one", json::excerpt(id));
            Error::new(ErrorKind::UnknownName, message)
        })?;
        self.roll.call([entry].into_iter());
        Ok(self.hit(entry, None))
    }

    /// Counts its devices.
    pub fn stats(&self) -> Stats {
        let mut by_class = BTreeMap::new();
        for entry in self.entries() {
            *by_class.entry(entry.class().to_owned()).or_default() += 1;
        }
        Stats {
            devices: self.slot_of.len(),
            updated: self.updated,
            by_class,
            by_state: self.roll.tally(self.entries()),
        }
    }

    fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.slots.iter().flatten()
    }

    fn hit(&self, entry: &Arc<Entry>, score: Option<f64>) -> Hit {
        Hit {
            state: self.roll.last_known(entry),
            entry: entry.clone(),
            score,
        }
    }
}

impl Extend<Entry> for Directory {
    fn extend<I: IntoIterator<Item = Entry>>(&mut self, entries: I) {
        let entries = entries.into_iter();
        self.slot_of.reserve(entries.size_hint().0);
        for entry in entries {
            self.remove(entry.id());
            let slot = self.vacant.pop().unwrap_or_else(|| {
                self.slots.push(None);
                self.slots.len() as u32 - 1
            });
            self.index.insert(slot, &entry);
            self.slot_of.insert(entry.id().into(), slot);
            self.slots[slot as usize] = Some(Arc::new(entry));
        }
        self.updated = now();
    }
}

impl FromIterator<Entry> for Directory {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut directory = Self::default();
        directory.extend(entries);
        directory
    }
}

impl fmt::Debug for Directory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Directory of {} devices", self.slot_of.len())
    }
}
