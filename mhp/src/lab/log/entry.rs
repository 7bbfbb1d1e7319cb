//! What the log records.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::client::{Fate, Trail};
use crate::codec::json;
use crate::lab::{Stopped, sha256};
use crate::record::{Error, ErrorKind, Outcome, Preview, Provenance, StopReport};
use crate::runtime::{Consent, Order};

/// A larger value is logged as its size and hash.
const LARGEST_VALUE: usize = 64 << 10;
const LONGEST_TEXT: usize = 4096;

/// One line of a run's log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its number, from 0.
    pub seq: u64,
    /// When it was written, in Unix seconds.
    pub ts: f64,
    /// What it records.
    #[serde(flatten)]
    pub fact: Fact,
    /// The hash of the line before it; empty in the first.
    pub prev: String,
}

/// What an entry records. It displays as one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Fact {
    /// The first entry: the version of the `format`, and the run's id and name.
    Begin {
        format: u64,
        run: String,
        name: String,
    },
    /// A request for an effect, before it left.
    Effect(Request),
    /// What became of the effect whose `seq` is `effect`. Only an unknown outcome can be followed
    /// by another.
    Outcome {
        device: String,
        effect: u64,
        #[serde(flatten)]
        ending: Ending,
    },
    /// A person was shown the request, and `approved` it or not.
    Confirmation(Request),
    /// A stop was sent.
    Stop {
        device: String,
        reason: String,
        #[serde(flatten)]
        report: StopReport,
    },
    /// Numbers and booleans that were read, by signal.
    Signals {
        device: String,
        values: Map<String, Value>,
    },
    /// A line of text.
    Note { text: String },
    /// The last entry.
    End,
}

/// A request for an effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Request {
    /// The device's id in the lab.
    pub device: String,
    /// `write`, `invoke`, `resume`, `reset`, `pause`, `cancel`, `save` or `retire`; in a plan also
    /// `estop`, and in a confirmation `recover`.
    pub operation: String,
    /// The setting, action, job or method.
    pub name: String,
    /// The value or parameters, with the method's filled in.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub input: Value,
    /// The saved method: its `name`, and its `project`, `version`, `hash` and `overrides` as far as
    /// they are known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Value>,
    /// The project that the run belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// Whether a person confirmed it.
    pub approved: bool,
}

/// How an effect ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ending {
    /// Whether it happened.
    pub outcome: Outcome,
    /// The job's result, or the written value.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    /// Why it did not end as done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// The id under which the device keeps its receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The job's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    /// The method that the device's receipt names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Provenance>,
}

impl Fact {
    pub(in crate::lab) fn note(text: &str) -> Self {
        Self::Note { text: short(text) }
    }

    pub(in crate::lab) fn outcome(device: &str, effect: u64, mut ending: Ending) -> Self {
        let brief = |error: Error| Error::new(error.kind(), short(&error.to_string()));
        ending.error = ending.error.map(brief);
        let device = device.to_owned();
        Self::Outcome {
            device,
            effect,
            ending,
        }
    }

    pub(in crate::lab) fn stop(stopped: &Stopped, reason: &str) -> Self {
        let mut report = stopped.report.clone();
        report.stop_error = report.stop_error.as_deref().map(short);
        let (device, reason) = (stopped.device.clone(), short(reason));
        Self::Stop {
            device,
            reason,
            report,
        }
    }
}

impl Request {
    pub(in crate::lab) fn new(device: &str, operation: &str, name: &str, input: &Value) -> Self {
        Self {
            device: device.to_owned(),
            operation: operation.to_owned(),
            name: short(name),
            input: small(input),
            method: None,
            project: None,
            approved: false,
        }
    }

    pub(in crate::lab) fn of_order(device: &str, order: &Order) -> Self {
        let selection = order.selection.as_deref();
        Self {
            method: selection
                .and_then(|it| it.method.as_ref())
                .map(|it| small(&json!(it))),
            project: selection.and_then(|it| it.project.as_deref()).map(short),
            approved: order.consent != Consent::None,
            ..Self::new(device, order.operation.as_str(), &order.name, &order.input)
        }
    }

    pub(in crate::lab) fn of_preview(preview: &Preview) -> Self {
        let operation = preview.operation.as_str();
        let mut request = Self::new(
            &preview.device,
            operation,
            &preview.capability,
            &Value::Null,
        );
        request.resolve(preview);
        request
    }

    /// None for a call that changes nothing that lasts.
    pub(in crate::lab) fn of_query(device: &str, method: &str, params: &Value) -> Option<Self> {
        let (operation, subject, key) = match method {
            "jobs/pause" => ("pause", params, "id"),
            "jobs/cancel" => ("cancel", params, "id"),
            "methods/save" => ("save", &params["method"], "name"),
            "methods/delete" => ("retire", params, "name"),
            _ => return None,
        };
        let name = subject[key].as_str().unwrap_or_default();
        Some(Self {
            project: subject["project"].as_str().map(short),
            ..Self::new(device, operation, name, &subject["params"])
        })
    }

    pub(in crate::lab) fn resolve(&mut self, preview: &Preview) {
        self.input = small(&preview.input);
        self.method = preview.method.as_ref().map(|it| small(&json!(it)));
        self.project = preview.project.as_deref().map(short);
    }
}

impl Ending {
    fn new(outcome: Outcome, told: Result<&Value, &Error>) -> Self {
        Self {
            outcome,
            result: told.map_or(Value::Null, small),
            error: told.err().cloned(),
            command: None,
            job: None,
            method: None,
        }
    }

    pub(in crate::lab) fn refused(why: &Error) -> Self {
        Self::new(Outcome::Refused, Err(why))
    }

    /// Of a call without a receipt, where a plain failure may be a lost reply.
    pub(in crate::lab) fn of_answer(answer: &Result<Value, Error>, was_sent: bool) -> Self {
        let outcome = match answer.as_ref().map_err(Error::kind) {
            Ok(_) => Outcome::Done,
            Err(ErrorKind::Failed | ErrorKind::Internal) if was_sent => Outcome::Unknown,
            Err(_) => Outcome::Refused,
        };
        Self::new(outcome, answer.as_ref())
    }

    /// None while it runs.
    pub(in crate::lab) fn of(trail: &Trail) -> Option<Self> {
        let mut ending = match &trail.fate {
            Fate::Running => return None,
            Fate::Unknown(why) => Self::new(Outcome::Unknown, Err(why)),
            Fate::Told(outcome, told) => Self::new(*outcome, told.as_ref()),
            Fate::Receipt(receipt) => Self {
                method: receipt.job.as_ref().and_then(|job| job.method.clone()),
                ..Self::new(
                    receipt.outcome,
                    receipt.error.as_ref().map_or(Ok(receipt.result()), Err),
                )
            },
        };
        ending.command = trail.command.map(|command| command.to_string());
        ending.job = trail.job.as_deref().map(short);
        Some(ending)
    }
}

pub(super) fn short(text: &str) -> String {
    text.chars().take(LONGEST_TEXT).collect()
}

fn small(value: &Value) -> Value {
    if json::size(value) <= LARGEST_VALUE {
        return value.clone();
    }
    let text = value.to_string();
    json!({"omitted": {"bytes": text.len(), "sha256": sha256(&text)}})
}

/// Says "stopped" only of an observed stop.
pub(in crate::lab) fn tell_stop(report: &StopReport) -> String {
    let why = report
        .stop_error
        .as_deref()
        .unwrap_or("the device does not say why");
    match (report.stopped, report.acknowledged) {
        (true, _) => "stopped".to_owned(),
        (false, true) => format!("NOT OBSERVED to stop, though it took the stop: {why}"),
        (false, false) => format!("NOT STOPPED: {why}"),
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.device, self.operation)?;
        if !self.name.is_empty() {
            write!(f, " {}", self.name)?;
        }
        if !self.input.is_null() {
            write!(f, " {}", self.input)?;
        }
        if let Some(method) = &self.method {
            match Provenance::deserialize(method) {
                Ok(method) => write!(f, ", method {method}")?,
                Err(_) => write!(f, ", method {}", method["name"].as_str().unwrap_or("?"))?,
            }
        }
        (self.project.iter()).try_for_each(|project| write!(f, ", project {project}"))
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Begin { name, .. } => write!(f, "begin {name}"),
            Self::Effect(request) if request.approved => write!(f, "{request}, confirmed"),
            Self::Effect(request) => request.fmt(f),
            Self::Outcome { effect, ending, .. } => {
                let outcome = json!(ending.outcome);
                write!(f, "#{effect} {}", outcome.as_str().unwrap_or_default())?;
                match (&ending.error, &ending.result) {
                    (Some(error), _) => write!(f, ": {error}"),
                    (None, Value::Null) => Ok(()),
                    (None, result) => write!(f, ": {result}"),
                }
            }
            Self::Confirmation(request) if request.approved => {
                write!(f, "a person confirmed {request}")
            }
            Self::Confirmation(request) => write!(f, "a person declined {request}"),
            Self::Stop {
                device,
                reason,
                report,
            } => {
                write!(f, "{device} estop ({reason}): {}", tell_stop(report))
            }
            Self::Signals { device, values } => write!(f, "{device} reads {}", json!(values)),
            Self::Note { text } => write!(f, "note: {text}"),
            Self::End => f.write_str("end"),
        }
    }
}
