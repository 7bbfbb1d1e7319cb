//! `config.json`: one lab's link settings, and its record of the instrument.

use std::time::SystemTime;

use serde_json::{Map, Value};

use super::files::Files;
use super::reader::plain;
use super::{Finding, Findings};
use crate::codec::calendar::days_since_epoch;
use crate::codec::json::{self, Bounds, JsonError};

const FILE: &str = "config.json";
const RECORD: &str = "self_state";
/// A calibration is `due` for this many days before its date.
const DUE_DAYS: i64 = 30;

type Fits = fn(&Value) -> bool;

/// The record's keys, what each holds, and the test for it.
const RECORD_KEYS: [(&str, &str, Fits); 7] = [
    ("calibration_due", "a date as YYYY-MM-DD", |value| {
        date(value).is_some()
    }),
    ("calibration_last", "a date as YYYY-MM-DD", |value| {
        date(value).is_some()
    }),
    ("calibration_status", "text", Value::is_string),
    ("qualification_status", "text", Value::is_string),
    ("qualified", "true or false", Value::is_boolean),
    ("out_of_spec", "true or false", Value::is_boolean),
    ("usage_count", "a whole number", |value| {
        count(value).is_some()
    }),
];

#[derive(Debug, Default)]
pub(super) struct Config(Map<String, Value>);

impl Config {
    pub fn read(files: &Files, findings: &mut Findings) -> Self {
        let text = files
            .exists(FILE)
            .then(|| files.text(FILE, findings))
            .flatten();
        let Some(text) = text else {
            return Self::default();
        };
        let mut report = |finding: Finding| findings.push(finding.in_file(files.label(FILE)));
        if text.trim().is_empty() {
            report(Finding::emptied());
            return Self::default();
        }
        let config = match json::parse(text.as_bytes(), &Bounds::WIRE) {
            Ok(Value::Object(config)) => Self(config),
            Ok(_) => {
                report(Finding::error(
                    "this is not a JSON object",
                    "write {\"key\": value}",
                ));
                return Self::default();
            }
            Err(error) => {
                let fix = "write strict JSON: double quotes, no comments and no trailing comma";
                let mut finding = Finding::error(format!("this is not valid JSON: {error}"), fix);
                if let JsonError::Invalid(error) = error {
                    finding.line = Some(error.line().max(1));
                    finding.text = text
                        .lines()
                        .nth(error.line().saturating_sub(1))
                        .map(|line| format!("{line:.1000}"));
                }
                report(finding);
                return Self::default();
            }
        };
        if config
            .0
            .get(RECORD)
            .is_some_and(|record| !record.is_object() && !record.is_null())
        {
            report(
                Finding::error("this is not an object", "write {\"calibration_due\": ...}")
                    .at_key(RECORD),
            );
        }
        for (key, what, fits) in RECORD_KEYS {
            if let Some(value) = config.recorded(key).filter(|value| !fits(value)) {
                let finding = Finding::error(
                    format!("{value} is not {what}"),
                    format!("write {what}, or null"),
                );
                report(finding.at_key(format!("{RECORD}.{key}")));
            }
        }
        config
    }

    /// Link settings: the plain values at the top level, then those in the block of this name.
    pub fn link(&self, blocks: &[&str]) -> impl Iterator<Item = (String, Value)> {
        let is_link =
            |key: &str| RECORD_KEYS.iter().all(|(known, ..)| *known != key) && key != RECORD;
        let plain = self
            .0
            .iter()
            .filter(move |(key, value)| !value.is_object() && is_link(key));
        let block = blocks
            .iter()
            .find_map(|name| self.0.get(*name)?.as_object());
        plain
            .chain(block.into_iter().flatten())
            .map(|(key, value)| (key.clone(), value.clone()))
    }

    /// The value of a `source: record` signal.
    pub fn record(&self, signal: &str, finished_jobs: u64) -> Value {
        let recorded = self.recorded(signal).cloned();
        let status = |derived: Option<&str>| {
            derived
                .map(Value::from)
                .or(recorded.clone())
                .unwrap_or("unknown".into())
        };
        match signal {
            "calibration_status" => status(
                self.recorded("calibration_due")
                    .and_then(date)
                    .map(days_until)
                    .map(calibration),
            ),
            "qualification_status" => {
                let qualified = self.recorded("qualified").and_then(Value::as_bool);
                status(qualified.map(|yes| if yes { "qualified" } else { "unqualified" }))
            }
            "usage_count" => recorded
                .as_ref()
                .and_then(count)
                .unwrap_or(finished_jobs)
                .into(),
            _ => recorded.unwrap_or_default(),
        }
    }

    /// The record's known keys may also stand at the top level. Empty text records nothing.
    fn recorded(&self, key: &str) -> Option<&Value> {
        let at_top = || {
            self.0
                .get(key)
                .filter(|_| RECORD_KEYS.iter().any(|(known, ..)| *known == key))
        };
        let value = self
            .0
            .get(RECORD)
            .and_then(|record| record.get(key))
            .or_else(at_top)?;
        (!value.is_null() && value != "").then_some(value)
    }
}

fn days_until(day: i64) -> i64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    day - (now.as_secs() / 86_400).cast_signed()
}

pub(super) fn calibration(days_left: i64) -> &'static str {
    match days_left {
        ..0 => "overdue",
        0..=DUE_DAYS => "due",
        _ => "valid",
    }
}

fn count(value: &Value) -> Option<u64> {
    plain(value.as_number()?).as_u64()
}

fn date(value: &Value) -> Option<i64> {
    days_since_epoch(value.as_str()?)
}
