//! The logged effects of one device whose outcome is still to be logged.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::log::{Ending, Fact, Journal};
use super::member::{Connection, Member};
use crate::client::{Fate, Trail};
use crate::record::{Error, ErrorKind, Outcome};
use crate::sync;

/// The most unknown outcomes that wait to be reconciled. The oldest stays unknown in the log.
const MOST_UNKNOWN: usize = 64;
const MOST_GAUGES: usize = 64;
/// A job is looked at this often at first, and later after each 200th of its age.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
const LOOKS_PER_AGE: u32 = 200;

#[derive(Default)]
pub(super) struct Underway(Mutex<Vec<Effect>>);

struct Effect {
    journal: Arc<Journal>,
    number: u64,
    trail: Trail,
}

impl Effect {
    fn is(&self, trail: &Trail) -> bool {
        match trail.command {
            Some(_) => self.trail.command == trail.command,
            None => trail.job.is_some() && self.trail.job == trail.job,
        }
    }

    fn is_running(&self) -> bool {
        matches!(self.trail.fate, Fate::Running)
    }

    fn conclude(&self, device: &str, ending: Ending) {
        self.journal
            .record(Fact::outcome(device, self.number, ending));
    }

    /// Only a lost reply can still be followed by an outcome.
    fn is_open(&self) -> bool {
        self.is_running()
            || (self.trail.command.is_some() && matches!(self.trail.fate, Fate::Unknown(_)))
    }
}

impl Underway {
    /// Logs the outcome now if there is one, and else when there is, whoever waits for it.
    pub(super) fn begin(
        &self,
        member: &Arc<Member>,
        journal: &Arc<Journal>,
        number: u64,
        trail: &Trail,
    ) {
        let effect = Effect {
            journal: journal.clone(),
            number,
            trail: trail.clone(),
        };
        if let Some(ending) = Ending::of(trail) {
            effect.conclude(&member.id, ending);
        }
        if !effect.is_open() {
            return;
        }
        let is_running = effect.is_running();
        let mut effects = self.0.lock();
        if effects.len() >= MOST_UNKNOWN
            && let Some(oldest) = effects.iter().position(|it| !it.is_running())
        {
            effects.remove(oldest);
        }
        effects.push(effect);
        if is_running {
            watch(member, trail);
        }
    }

    pub(super) fn update(&self, member: &Arc<Member>, connection: &Connection, trail: &Trail) {
        let ending = Ending::of(trail);
        let was_running = self.is_running(trail);
        if was_running
            && ending
                .as_ref()
                .is_some_and(|it| it.outcome == Outcome::Done)
        {
            self.sample(member, connection, trail);
        }
        let mut effects = self.0.lock();
        let Some(at) = effects.iter().position(|it| it.is(trail)) else {
            return;
        };
        let effect = &mut effects[at];
        let was_running = effect.is_running();
        effect.trail = trail.clone();
        match ending {
            Some(ending) if was_running || !effect.is_open() => effect.conclude(&member.id, ending),
            None if !was_running => watch(member, trail),
            _ => {}
        }
        if !effect.is_open() {
            effects.remove(at);
        }
    }

    pub(super) fn has_running(&self) -> bool {
        self.0.lock().iter().any(Effect::is_running)
    }

    fn is_running(&self, trail: &Trail) -> bool {
        self.0
            .lock()
            .iter()
            .any(|it| it.is(trail) && it.is_running())
    }

    /// The connection is closing, so what still runs will never be heard of.
    pub(super) fn abandon(&self, member: &Member, connection: Option<&Connection>) {
        let effects = std::mem::take(&mut *self.0.lock());
        for mut effect in effects.into_iter().filter(Effect::is_running) {
            if let Some(connection) = connection {
                connection
                    .backend()
                    .follow(&mut effect.trail, Some(Duration::ZERO));
            }
            if effect.is_running() {
                effect.trail.fate = abandoned();
            }
            if let Some(ending) = Ending::of(&effect.trail) {
                effect.conclude(&member.id, ending);
            }
        }
    }

    fn sample(&self, member: &Member, connection: &Connection, trail: &Trail) {
        let values = read_gauges(connection);
        if let Some(effect) = self.0.lock().iter().find(|it| it.is(trail)) {
            effect.journal.sample(&member.id, values);
        }
    }
}

pub(super) fn abandoned() -> Fate {
    let why = "the lab let go of the device while this was under way";
    Fate::Unknown(Error::new(ErrorKind::Failed, why).with("outcome", "unknown"))
}

/// Samples the device until the effect has ended. Without a thread, a waiter still logs the end.
fn watch(member: &Arc<Member>, trail: &Trail) {
    let (member, mut trail) = (Arc::downgrade(member), trail.clone());
    let began = Instant::now();
    _ = sync::spawn("mhp-lab-watch", move || {
        while look(&member, &mut trail).is_some() {
            sync::sleep(SHORTEST_INTERVAL.max(began.elapsed() / LOOKS_PER_AGE));
        }
    });
}

fn look(member: &Weak<Member>, trail: &mut Trail) -> Option<()> {
    let member = member
        .upgrade()
        .filter(|it| it.underway.is_running(trail))?;
    let connection = member.current()?;
    connection.backend().follow(trail, Some(Duration::ZERO));
    if !matches!(trail.fate, Fate::Running) {
        member.underway.update(&member, &connection, trail);
        return None;
    }
    member.underway.sample(&member, &connection, trail);
    Some(())
}

/// Reads the numbers and booleans that reading does not clear. One that fails is left out.
fn read_gauges(connection: &Connection) -> Map<String, Value> {
    let device = connection.backend();
    let names = connection.gauges.get_or_init(|| {
        let listing = device.query("signals/list", json!({})).unwrap_or_default();
        let is_gauge = |signal: &&Value| {
            let is_scalar = matches!(
                signal["type"].as_str(),
                Some("number" | "integer" | "boolean")
            );
            is_scalar && signal["consumes"] != true
        };
        (listing["signals"].as_array().into_iter().flatten())
            .filter(is_gauge)
            .filter_map(|signal| signal["name"].as_str().map(str::to_owned))
            .take(MOST_GAUGES)
            .collect()
    });
    let read = |name: &String| Some((name.clone(), device.read(name).ok()?));
    names.iter().filter_map(read).collect()
}
