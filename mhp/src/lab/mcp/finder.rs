//! A directory that follows the lab's devices.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use parking_lot::RwLock;
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::lab::directory::{Directory, Entry, Hit, Search};
use crate::record::Error;
use crate::sync::{self, Instant, Mutex};

/// Another process's change to the fleet shows within this time.
const FRESH_FOR: Duration = Duration::from_secs(2);
/// How long the first search waits for the cards of devices outside the fleet.
const PATIENCE: Duration = Duration::from_secs(3);

type Fetched = (String, Result<Value, Error>);

pub(super) struct Finder {
    lab: Lab,
    directory: RwLock<Directory>,
    cards: Mutex<Cards>,
}

struct Cards {
    known: BTreeMap<String, Result<Value, Error>>,
    read: Option<Instant>,
    /// The devices that are being reached for their cards.
    asked: BTreeSet<String>,
    answers: (Sender<Fetched>, Receiver<Fetched>),
}

impl Finder {
    pub(super) fn new(lab: &Lab) -> Self {
        let pinged = lab.clone();
        let ping = move |entry: &Entry| Ok(pinged.device(entry.id())?.status()?.state);
        Self {
            lab: lab.clone(),
            directory: RwLock::new(Directory::default().pinging(ping)),
            cards: Mutex::new(Cards {
                known: BTreeMap::new(),
                read: None,
                asked: BTreeSet::new(),
                answers: channel(),
            }),
        }
    }

    pub(super) fn search(&self, search: &Search) -> Result<Vec<Hit>, Error> {
        self.refresh()?;
        self.directory.read().search(search)
    }

    /// The fleet has just been changed.
    pub(super) fn expire(&self) {
        self.cards.lock().read = None;
    }

    fn refresh(&self) -> Result<(), Error> {
        let cards = &mut *self.cards.lock();
        if cards.read.is_some_and(|read| read.elapsed() < FRESH_FOR) {
            return Ok(());
        }
        let ids = self.lab.ids()?;
        let is_gone = |id: &String, _: &mut _| ids.binary_search(id).is_err();
        for (id, _) in cards.known.extract_if(.., is_gone) {
            self.directory.write().remove(&id);
        }
        let mut awaited = BTreeSet::new();
        for id in ids {
            let known = cards.known.get(&id);
            if self.lab.fleet().contains(&id) {
                self.learn(cards, (id.clone(), self.lab.card(&id)))?;
            } else if known.is_none_or(Result::is_err) && !cards.asked.contains(&id) {
                // One that has failed before is tried again, but nobody waits for it.
                awaited.extend(known.is_none().then(|| id.clone()));
                self.ask(cards, id);
            }
        }
        let began = Instant::now();
        loop {
            let is_awaiting = !awaited.is_disjoint(&cards.asked);
            let patience = PATIENCE.saturating_sub(began.elapsed()) * u32::from(is_awaiting);
            let Ok(fetched) = cards.answers.1.recv_timeout(patience) else {
                break;
            };
            cards.asked.remove(&fetched.0);
            self.learn(cards, fetched)?;
        }
        for id in awaited.into_iter().filter(|id| cards.asked.contains(id)) {
            self.list(json!({"id": id, "error": "it has not answered yet"}))?;
        }
        cards.read = Some(Instant::now());
        Ok(())
    }

    fn ask(&self, cards: &mut Cards, id: String) {
        let (lab, answers, asked) = (self.lab.clone(), cards.answers.0.clone(), id.clone());
        let fetch = move || _ = answers.send((asked.clone(), lab.card(&asked)));
        if sync::spawn("mhp-card", fetch).is_ok() {
            cards.asked.insert(id);
        }
    }

    fn learn(&self, cards: &mut Cards, (id, card): Fetched) -> Result<(), Error> {
        if cards.known.get(&id) != Some(&card) {
            let stand_in = |why: Error| json!({"id": id, "error": why.to_string()});
            self.list(card.clone().unwrap_or_else(stand_in))?;
            cards.known.insert(id, card);
        }
        Ok(())
    }

    /// The lab, not the directory, knows the way to a device.
    fn list(&self, card: Value) -> Result<(), Error> {
        self.directory.write().insert(Entry::new(card, "")?);
        Ok(())
    }
}
