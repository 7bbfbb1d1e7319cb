//! Saving and retiring.
//!
//! Writers take turns by one lock file. The old version reaches the history before the new one
//! replaces it, so a kill between the two leaves a version in both places, which the next save
//! notices, and never in neither.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::file::{self, OPTIONAL};
use super::history::History;
use super::id::{Id, RECORD, RUNS, given};
use super::record::{self, Card, Record, Status};
use super::store::{Store, check_action, current, failed, invalid};
use crate::codec::did_you_mean;
use crate::os::durable;
use crate::record::{Error, now};

// Python's validator allows extra entries only directly under `methods/`, and only with a dot.
const LOCK: &str = ".lock";
const STAGING: &str = ".staging";
const DAMAGED: &str = ".damaged";

const DRAFT_KEYS: [&str; 6] = [
    "name",
    "project",
    "action",
    "params",
    "compounds",
    "compound",
];

/// The answer to `methods/save`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Saved {
    /// The method as it now stands.
    pub saved: Card,
    /// Whether the parameters passed the action's gate.
    pub validated: bool,
    /// What happened, for a person.
    pub note: String,
}

/// The answer to `methods/delete`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Retired {
    /// Always true.
    pub retired: bool,
    /// The method as it now stands.
    pub method: Card,
    /// What happened, for a person.
    pub note: String,
}

impl Store {
    /// Saves `draft` (see [`Draft`](super::Draft)) if `gate` accepts its action and parameters.
    ///
    /// New parameters make a new version. `by` is the author unless the method has one, and `note`
    /// replaces its notes. When this returns `Ok`, the method is on the disk.
    pub fn save(
        &self,
        draft: Value,
        by: &str,
        note: Option<&str>,
        gate: impl FnOnce(&str, &Value) -> Result<(), Error>,
    ) -> Result<Saved, Error> {
        self.require_methods()?;
        let root = self.writable_root()?;
        let (id, mut record) = first_version(&draft, note, &self.method_driven).map_err(invalid)?;
        gate(&record.action, &record.params)?;
        // Refuses what is too large or too deep before the folder is so much as created.
        checked_text(&record, id)?;

        let not_saved = |cause| failed(format_args!("save method {id}"), &cause);
        let _turn = take_turn(root).map_err(not_saved)?;
        let previous = Previous::read(root, id).map_err(not_saved)?;
        let plan = previous.plan(root, id, &record.hash).map_err(not_saved)?;
        record.version = plan.version;
        stamp(&mut record);
        if let Previous::Valid(old) = &previous {
            inherit(&mut record, old, &draft);
        }
        if given(record.author.as_deref()).is_none() {
            record.author = given(Some(by)).map(str::to_owned);
        }
        let text = checked_text(&record, id)?;

        let mut note = "the parameters passed the device's checks".to_owned();
        match &previous {
            Previous::Valid(old) if plan.archive => History { root, id }.append(old),
            Previous::Damaged(_) => set_aside(root, id, plan.version).map(|kept| {
                note += &format!("; the file they replace was not valid, and is kept as {kept}");
            }),
            _ => Ok(()),
        }
        .and_then(|()| write(root, id, &text))
        .map_err(not_saved)?;
        Ok(Saved {
            saved: record.into(),
            validated: true,
            note,
        })
    }

    /// Stops a method from being listed, found or run. Its files stay.
    pub fn retire(&self, name: &str, project: Option<&str>) -> Result<Retired, Error> {
        self.require_methods()?;
        let (root, id) = self.locate(name, project)?;
        let mut record = current(root, id)?;
        if record.status == Status::Active {
            let not_retired = |cause| failed(format_args!("retire method {id}"), &cause);
            let _turn = take_turn(root).map_err(not_retired)?;
            // A save may have had its turn first.
            record = current(root, id)?;
            record.status = Status::Retired;
            record.updated = now();
            write(root, id, &checked_text(&record, id)?).map_err(not_retired)?;
        }
        Ok(Retired {
            retired: true,
            method: record.into(),
            note: "its files stay for provenance; saving it again makes it active".to_owned(),
        })
    }
}

/// The record that `draft` would make if its name were new.
fn first_version<'a>(
    draft: &'a Value,
    note: Option<&str>,
    method_driven: &[String],
) -> Result<(Id<'a>, Record), String> {
    let fields = draft
        .as_object()
        .ok_or("a method is an object with `name`, `action`, `params` and `compounds`")?;
    let known = || DRAFT_KEYS.into_iter().chain(OPTIONAL.map(|(key, ..)| key));
    if let Some(key) = fields.keys().find(|key| known().all(|known| known != *key)) {
        let fix = did_you_mean(key, known());
        return Err(format!("a caller cannot set `{key}` on a method; {fix}"));
    }
    let text = |key: &str| match &draft[key] {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.as_str())),
        _ => Err(format!("a method's `{key}` must be text")),
    };
    let required = |key| text(key)?.ok_or(format!("`{key}` is missing from the method; add it"));
    let id = Id::parse(required("name")?, text("project")?)?;
    let action = required("action")?;
    check_action(action, method_driven)?;

    let mut record: Map<_, _> = fields.clone();
    let compound = record.remove("compound");
    if record::compounds(&draft["compounds"]).is_ok_and(|listed| listed.is_empty()) {
        record.insert("compounds".to_owned(), compound.unwrap_or_default());
    }
    let assigned = [
        ("name", json!(id.name)),
        ("project", json!(id.project)),
        ("version", json!(1)),
        ("hash", json!(record::hash(action, &draft["params"]))),
        ("created", json!(0)),
        ("updated", json!(0)),
        ("validated", Value::Null),
        ("status", json!(Status::Active)),
    ];
    let note = given(note).map(|note| ("notes", json!(note)));
    record.extend(
        assigned
            .into_iter()
            .chain(note)
            .map(|(key, value)| (key.to_owned(), value)),
    );
    let record = file::validate(record.into(), id, b"").map_err(|flaws| file::describe(&flaws))?;
    Ok((id, record))
}

fn stamp(record: &mut Record) {
    record.updated = now();
    record.created = record.updated;
    record.validated = Some(record::Validated {
        at: record.updated.into(),
        hash: record.hash.clone(),
    });
}

/// Carries over what the draft leaves out. An explicit null clears.
fn inherit(record: &mut Record, old: &Record, draft: &Value) {
    fn carry<T: Clone>(new: &mut Option<T>, old: &Option<T>, said: Option<&Value>) {
        if new.is_none() && said.is_none() {
            new.clone_from(old);
        }
    }
    record.created = old.created;
    carry(&mut record.author, &old.author, draft.get("author"));
    carry(&mut record.notes, &old.notes, draft.get("notes"));
    carry(&mut record.source, &old.source, draft.get("source"));
    carry(
        &mut record.derived_from,
        &old.derived_from,
        draft.get("derived_from"),
    );
}

/// A record's text, provided that it can be read back.
fn checked_text(record: &Record, id: Id<'_>) -> Result<String, Error> {
    let text = file::encode(record);
    match file::decode(text.as_bytes(), id) {
        Ok(_) => Ok(text),
        Err(flaws) => Err(invalid(file::describe(&flaws))),
    }
}

/// What a save finds in the method's file.
enum Previous {
    Missing,
    Valid(Box<Record>),
    /// With the version that it claims, if that can be read.
    Damaged(Option<u64>),
}

struct Plan {
    version: u64,
    /// Whether the previous record has yet to reach the history.
    archive: bool,
}

impl Previous {
    fn read(root: &Path, id: Id<'_>) -> io::Result<Self> {
        match file::read(&id.path(root, RECORD)) {
            Ok(bytes) => Ok(match file::decode(&bytes, id) {
                Ok(record) => Self::Valid(Box::new(record)),
                Err(_) => Self::Damaged(file::claimed_version(&bytes)),
            }),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::Missing),
            Err(error) => Err(error),
        }
    }

    /// Numbers a save of `hash` so that no version ever means two things.
    fn plan(&self, root: &Path, id: Id<'_>, hash: &str) -> io::Result<Plan> {
        let history = History { root, id };
        // Whatever is archived last was replaced by the version after it.
        let successor = |archived: Option<u64>| archived.map_or(0, |last| last.saturating_add(1));
        let (used, archive) = match self {
            Self::Valid(old) if old.hash == hash && old.status == Status::Active => {
                (old.version - 1, false)
            }
            Self::Valid(old) => match history.last()? {
                Some(last) if last >= old.version => {
                    let archived = history
                        .find(old.version)?
                        .is_some_and(|kept| kept.hash == old.hash);
                    let interrupted = archived && last == old.version;
                    // Otherwise someone has put an older file back.
                    let used = if interrupted {
                        last
                    } else {
                        successor(history.highest()?)
                    };
                    (used, !archived)
                }
                _ => (old.version, true),
            },
            Self::Damaged(claimed) => (
                successor(history.highest()?).max(claimed.unwrap_or(1)),
                false,
            ),
            Self::Missing => {
                let has_run = id.path(root, RUNS).exists();
                (successor(history.highest()?).max(has_run.into()), false)
            }
        };
        let version = used.saturating_add(1);
        Ok(Plan { version, archive })
    }
}

fn take_turn(root: &Path) -> io::Result<File> {
    durable::create_dirs(root)?;
    durable::lock(&root.join(LOCK))
}

fn write(root: &Path, id: Id<'_>, text: &str) -> io::Result<()> {
    durable::create_dirs(&root.join(id.project))?;
    durable::replace(&id.path(root, RECORD), &root.join(STAGING), text.as_bytes())
}

/// Copies the damaged file that `version` is about to replace, and says where to.
fn set_aside(root: &Path, id: Id<'_>, version: u64) -> io::Result<String> {
    let suffix = format!(".before-v{version}.{:.6}{RECORD}", now());
    let damaged = root.join(DAMAGED);
    let (dir, copy) = (damaged.join(id.project), id.path(&damaged, &suffix));
    durable::create_dirs(&dir)?;
    let mut kept = File::create_new(copy)?;
    io::copy(&mut File::open(id.path(root, RECORD))?, &mut kept)?;
    kept.sync_all()?;
    durable::sync_dir(&dir)?;
    Ok(format!("methods/{DAMAGED}/{id}{suffix}"))
}

/// The record that saving `draft` would make, given the one that `current` finds. It checks no
/// parameters.
pub(crate) fn rehearse_save(
    draft: &Value,
    method_driven: &[String],
    current: impl FnOnce(&str) -> Option<Record>,
) -> Result<Record, Error> {
    let (id, mut record) = first_version(draft, None, method_driven).map_err(invalid)?;
    if let Some(old) = current(&id.to_string()) {
        let is_same = old.hash == record.hash && old.status == Status::Active;
        record.version = old.version.saturating_add(u64::from(!is_same));
    }
    Ok(record)
}
