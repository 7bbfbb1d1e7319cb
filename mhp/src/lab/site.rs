//! What all the runs of one open lab share.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use super::Fleet;
use super::debts::Debts;
use super::member::{Member, Source};
use super::neighbours::Door;
use super::run::Run;
use crate::codec::{json, nearest};
use crate::record::{Error, ErrorKind};

pub(super) struct Site {
    pub(super) fleet: Fleet,
    /// The guests, and the fleet's devices that have been named.
    members: Mutex<BTreeMap<String, Arc<Member>>>,
    runs: Mutex<Vec<Weak<Run>>>,
    /// A lab that cannot listen can still send a stop.
    pub(super) door: OnceLock<Result<Door, Error>>,
    /// How many stops it is making for other processes.
    pub(super) relaying: AtomicUsize,
}

impl Site {
    pub(super) fn open(fleet: Fleet, guests: BTreeMap<String, Arc<Member>>) -> Arc<Self> {
        let site = Arc::new(Self {
            fleet,
            members: Mutex::new(guests),
            runs: Mutex::default(),
            door: OnceLock::new(),
            relaying: AtomicUsize::new(0),
        });
        site.door.get_or_init(|| Door::open(&site));
        site
    }

    /// Nothing is driven from where another process's stop cannot reach.
    pub(super) fn check_listening(&self) -> Result<(), Error> {
        self.door.wait().as_ref().map(drop).map_err(Error::clone)
    }

    /// Whether a wait that began then, for another process's stop to end, should go on.
    pub(super) fn is_relaying_since(&self, began: Instant) -> bool {
        self.relaying.load(SeqCst) > 0 && began.elapsed() < self.fleet.timeout()
    }

    pub(super) fn enrol(&self, run: Run) -> Arc<Run> {
        let run = Arc::new(run);
        let mut runs = self.runs.lock();
        runs.retain(|run| run.strong_count() > 0);
        runs.push(Arc::downgrade(&run));
        run
    }

    pub(super) fn runs(&self) -> Vec<Arc<Run>> {
        self.runs.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn members(&self) -> Vec<Arc<Member>> {
        self.members.lock().values().cloned().collect()
    }

    pub(super) fn guests(&self) -> impl Iterator<Item = Arc<Member>> {
        self.members().into_iter().filter(|it| it.is_guest())
    }

    pub(super) fn known(&self, id: &str) -> Option<Arc<Member>> {
        self.members.lock().get(id).cloned()
    }

    /// The device that now has this id.
    pub(super) fn member(&self, id: &str) -> Result<Arc<Member>, Error> {
        if let Some(guest) = self.known(id).filter(|it| it.is_guest()) {
            return Ok(guest);
        }
        if !self.fleet.contains(id) {
            return Err(self.unknown(id));
        }
        let target = self.fleet.get(id)?.target;
        let mut members = self.members.lock();
        match members.get(id) {
            Some(member) if member.target() == target => Ok(member.clone()),
            Some(member) if member.is_open() => {
                let message = format!("`{id}` has a new target since it was opened; release it");
                Err(Error::new(ErrorKind::DeviceBusy, message))
            }
            _ => {
                let member = Arc::new(Member::new(id.into(), Source::Fleet(target), &self.fleet));
                members.insert(id.into(), member.clone());
                Ok(member)
            }
        }
    }

    pub(super) fn unknown(&self, id: &str) -> Error {
        let mut ids = self.fleet.ids().unwrap_or_default();
        ids.extend(self.guests().map(|guest| guest.id.clone()));
        let hint = nearest(id, ids.iter().map(String::as_str));
        let hint = hint.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
        let message = format!("the lab has no device `{}`{hint}", json::excerpt(id));
        Error::new(ErrorKind::UnknownName, message)
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        for member in self.members.get_mut().values() {
            // First, since closing frees the device for another process.
            member.debts.iter().for_each(Debts::hand_over);
            member.close();
        }
    }
}
