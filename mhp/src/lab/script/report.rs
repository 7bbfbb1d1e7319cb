//! What came of a script.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::lab::Step;
use crate::record::Error;

/// What came of one run, or one plan, of a script.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
#[must_use = "the script may have failed"]
pub struct Report {
    /// It ran to its end and, in a plan, no step would be refused.
    pub ok: bool,
    /// Its run's id in the log. A plan has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The value of its last expression.
    pub result: Value,
    /// What it printed. A last line says so if that was cut short.
    pub output: String,
    /// What a plan would do. A real run's effects are in the log.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// Why it did not run to its end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// A sentence for each effect that it left running, or with an unknown outcome.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsettled: Vec<String>,
}

/// Why a script did not run to its end. It displays as one message, with the line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Failure {
    /// What kind of end it was.
    pub cause: Cause,
    /// What happened, and the fix.
    pub message: String,
    /// Where the script stood, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The device's own error, if one is behind it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// How a script came to an early end. It can catch only what would be [`Uncaught`](Self::Uncaught).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// It never started: it is not Rhai, or a parameter is not its own.
    Invalid,
    /// A refusal, a mistake or its own `throw`.
    Uncaught,
    /// A request needed a person's yes, and did not get it.
    Unapproved,
    /// Nobody knows whether one of its effects happened.
    UnknownOutcome,
    /// The lab or one of its devices was stopped, or its host ended it.
    Stopped,
    /// It reached one of its limits.
    Limit,
}

impl Failure {
    pub(super) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self {
            cause,
            message: message.into(),
            line: None,
            error: None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let failure = Self::new(Cause::Uncaught, error.to_string());
        let error = Some(error);
        Self { error, ..failure }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.line.iter()).try_for_each(|line| write!(f, "line {line}: "))?;
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
