//! A record's file: what makes it valid, and its text.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::id::Id;
use super::record::{self, DerivedFrom, Record, Source, Status};
use crate::codec::{did_you_mean, yaml11};

/// The most bytes in a record's file.
pub(super) const LARGEST: u64 = 4 << 20;

/// A key of a record, a test of its value, and what the test asks for.
type Rule = (&'static str, fn(&Value) -> bool, &'static str);

/// In the order that a file lists them.
const REQUIRED: [Rule; 11] = [
    ("name", Value::is_string, "text; quote it"),
    ("project", Value::is_string, "text; quote it"),
    ("action", is_action, "the name of an action"),
    ("params", Value::is_object, "a mapping"),
    ("compounds", is_compounds, "at least one compound"),
    ("version", is_version, "an integer from 1"),
    ("hash", Value::is_string, "text; quote it"),
    ("created", Value::is_number, "Unix seconds"),
    ("updated", Value::is_number, "Unix seconds"),
    ("validated", is_validated, "null or {at, hash}"),
    ("status", fits::<Status>, "`active` or `retired`"),
];

pub(super) const OPTIONAL: [Rule; 4] = [
    ("author", |_| true, "text"),
    ("notes", |_| true, "text"),
    (
        "source",
        fits::<Option<Source>>,
        "{kind, ref}, where kind is vendor_file, manual, person, agent or derived",
    ),
    (
        "derived_from",
        fits::<Option<DerivedFrom>>,
        "{project, name, version}",
    ),
];

fn is_action(value: &Value) -> bool {
    value.as_str().is_some_and(|action| !action.is_empty())
}

fn is_compounds(value: &Value) -> bool {
    record::compounds(value).is_ok_and(|compounds| !compounds.is_empty())
}

fn is_version(value: &Value) -> bool {
    value.as_i64().is_some_and(|version| version >= 1)
}

fn is_validated(value: &Value) -> bool {
    value.is_null() || (value.get("at").is_some() && value["hash"].is_string())
}

fn fits<T: for<'de> Deserialize<'de>>(value: &Value) -> bool {
    // serde would also fill a struct from a list, and an enum from a one-key mapping.
    let spelt_as_enum = value.get("active").or(value.get("retired")) == Some(&Value::Null);
    !value.is_array() && !spelt_as_enum && T::deserialize(value).is_ok()
}

/// One reason why a record is not valid.
pub(super) struct Flaw {
    pub(super) message: String,
    pub(super) line: Option<usize>,
}

/// Every flaw, as one sentence.
pub(super) fn describe(flaws: &[Flaw]) -> String {
    let described = flaws.iter().map(|flaw| match flaw.line {
        Some(line) => format!("line {line}: {}", flaw.message),
        None => flaw.message.clone(),
    });
    described.collect::<Vec<_>>().join("; ")
}

/// The bytes of a record's file. Of an oversized one, only enough for [`decode`] to refuse it.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = fs::metadata(path)?;
    // Opening a pipe would wait for ever.
    if !file.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::with_capacity(file.len().min(LARGEST) as usize + 1);
    File::open(path)?
        .take(LARGEST + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads the file of method `id`.
pub(super) fn decode(bytes: &[u8], id: Id<'_>) -> Result<Record, Vec<Flaw>> {
    if bytes.len() as u64 > LARGEST {
        return Err(vec![Flaw {
            message: format!("a method is at most {} MiB; make it smaller", LARGEST >> 20),
            line: None,
        }]);
    }
    let value = yaml11::read(bytes).map_err(|unreadable| {
        vec![Flaw {
            message: unreadable.message,
            line: unreadable.line,
        }]
    })?;
    validate(value, id, bytes)
}

/// Checks a record of method `id`. `text` is where it was read from, to give flaws their lines.
pub(super) fn validate(value: Value, id: Id<'_>, text: &[u8]) -> Result<Record, Vec<Flaw>> {
    let mut flaws = Vec::new();
    let mut flaw = |key: &str, message: String| {
        let line = line_of(text, key);
        flaws.push(Flaw { message, line });
    };
    match value.as_object() {
        Some(members) => {
            check_keys(members, &mut flaw);
            check_agreement(&value, id, &mut flaw);
        }
        None => flaw(
            "",
            "a method is a mapping of `name`, `params` and so on".into(),
        ),
    }
    if !flaws.is_empty() {
        return Err(flaws);
    }
    serde_json::from_value(value).map_err(|cause| {
        let message = cause.to_string();
        vec![Flaw {
            message,
            line: None,
        }]
    })
}

fn check_keys(members: &Map<String, Value>, flaw: &mut impl FnMut(&str, String)) {
    let rules = || REQUIRED.iter().chain(&OPTIONAL);
    for (key, value) in members {
        match rules().find(|(known, ..)| known == key) {
            Some((_, holds, _)) if holds(value) => {}
            Some((.., wanted)) => flaw(key, format!("`{key}` must be {wanted}")),
            None => {
                let fix = did_you_mean(key, rules().map(|(known, ..)| *known));
                flaw(key, format!("unknown key `{key}`; {fix}"));
            }
        }
    }
    for (key, ..) in REQUIRED {
        if !members.contains_key(key) {
            flaw(key, format!("`{key}` is missing; add it"));
        }
    }
}

/// Checks the values that repeat something: the path, or the hash.
fn check_agreement(record: &Value, id: Id<'_>, flaw: &mut impl FnMut(&str, String)) {
    for (key, expected) in [("name", id.name), ("project", id.project)] {
        if let Some(found) = record[key].as_str().filter(|found| *found != expected) {
            let message =
                format!("`{key}` is `{found}` but the path says `{expected}`; change one");
            flaw(key, message);
        }
    }
    let (Some(action), Some(hash)) = (record["action"].as_str(), record["hash"].as_str()) else {
        return;
    };
    let expected = record::hash(action, &record["params"]);
    if hash != expected && record["params"].is_object() {
        let message = format!(
            "`hash` does not match the action and parameters, which give {expected}; \
             undo the edit, or save the method through the device to make it a new version"
        );
        flaw("hash", message);
    }
    if record["validated"]["hash"]
        .as_str()
        .is_some_and(|passed| passed != hash)
    {
        flaw(
            "validated",
            "`validated` is for another hash; set it to null".into(),
        );
    }
}

/// The line, from 1, that starts with `key`, and what follows the colon.
fn find_key<'a>(text: &'a [u8], key: &str) -> Option<(usize, &'a [u8])> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let mut lines = text.split(|byte| *byte == b'\n').zip(1..);
    lines.find_map(|(line, number)| {
        let rest = line.strip_prefix(key.as_bytes())?.trim_ascii_start();
        Some((number, rest.strip_prefix(b":")?))
    })
}

pub(super) fn line_of(text: &[u8], key: &str) -> Option<usize> {
    find_key(text, key).map(|(line, _)| line)
}

/// The version that a damaged file says it holds, even if the rest is not YAML.
pub(super) fn claimed_version(text: &[u8]) -> Option<u64> {
    let version = match yaml11::read(text) {
        Ok(record) => record.get("version")?.clone(),
        Err(_) => yaml11::read(find_key(text, "version")?.1).ok()?,
    };
    version.as_u64().filter(|_| is_version(&version))
}

pub(super) fn encode(record: &Record) -> String {
    let record = json!(record);
    let keys = REQUIRED.iter().chain(&OPTIONAL);
    yaml11::write(keys.filter_map(|(key, ..)| Some((*key, record.get(key)?))))
}
