//! How a command ended: for a person, for a program, and as an exit code.

use std::io::{self, Write};
use std::process::ExitCode;

use serde::Serialize;
use serde_json::{Value, json};

use super::text::printable;
use crate::record::{Error, ErrorKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Done = 0,
    /// The device could not be reached, or failed before any effect.
    Failed = 1,
    Usage = 2,
    Refused = 3,
    Unknown = 4,
    Cancelled = 5,
    /// Before anything was sent.
    Interrupted = 130,
}

pub(super) struct Report {
    exit: Exit,
    json: Value,
    text: String,
    /// For standard error.
    complaint: String,
}

impl Report {
    pub(super) fn done(json: impl Serialize, text: impl Into<String>) -> Self {
        Self {
            exit: Exit::Done,
            json: json!(json),
            text: text.into(),
            complaint: String::new(),
        }
    }

    pub(super) fn error(exit: Exit, error: &Error) -> Self {
        let label = match exit {
            Exit::Refused => "refused",
            Exit::Unknown => "outcome unknown",
            Exit::Cancelled => "cancelled",
            _ => "error",
        };
        Self::done(json!({"error": error}), "").falling_short(exit, format!("{label}: {error}"))
    }

    /// The error of a call that changes something, which `witness` would show.
    pub(super) fn of_change(error: Error, witness: &str) -> Self {
        let says = |key, word| error.data().get(key).is_some_and(|it| it == word);
        if !says("outcome", "unknown") && !says("reason", "reply_lost") {
            return error.into();
        }
        let advice = format!("It may have happened; {witness} shows whether it did.");
        Self::error(Exit::Unknown, &error).advising(&advice)
    }

    pub(super) fn usage(message: impl Into<String>) -> Self {
        Self::error(Exit::Usage, &Error::new(ErrorKind::InvalidParams, message))
    }

    pub(super) fn falling_short(self, exit: Exit, complaint: impl Into<String>) -> Self {
        let complaint = complaint.into();
        Self {
            exit,
            complaint,
            ..self
        }
    }

    pub(super) fn ending(self, exit: Exit) -> Self {
        Self { exit, ..self }
    }

    /// Adds a line for a person on what to do next.
    pub(super) fn advising(mut self, advice: &str) -> Self {
        self.complaint = format!("{}\n{advice}", self.complaint);
        self
    }

    /// Adds a key to the JSON, unless its value is null.
    pub(super) fn with(mut self, key: &str, value: impl Serialize) -> Self {
        let value = json!(value);
        if !value.is_null() {
            self.json[key] = value;
        }
        self
    }

    /// The exit code says what happened to the device, so a failure to print does not change it.
    pub(super) fn print(self, as_json: bool) -> ExitCode {
        if as_json && !self.json.is_null() {
            _ = writeln!(io::stdout(), "{}", self.json);
        } else if !as_json && !self.text.is_empty() {
            _ = writeln!(io::stdout(), "{}", printable(self.text.trim_end()));
        }
        if !self.complaint.is_empty() {
            tell(&self.complaint);
        }
        ExitCode::from(self.exit as u8)
    }
}

/// An error that came before any effect.
impl From<Error> for Report {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Failed | ErrorKind::Internal => Self::error(Exit::Failed, &error),
            _ => Self::error(Exit::Refused, &error),
        }
    }
}

/// Says something on standard error, which may be closed.
pub(super) fn tell(message: &str) {
    _ = writeln!(io::stderr(), "{}", printable(message));
}
