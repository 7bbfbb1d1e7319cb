//! The final word on one request.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Artifact, CommandId, Digest, Error, JobRecord};

/// What became of one request for an effect. It never changes once it is written.
///
/// [`record`](crate::record) has an example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Receipt {
    /// The request's id.
    pub command_id: CommandId,
    /// The device's id.
    pub device: Arc<str>,
    /// Who asked.
    pub session: Arc<str>,
    /// What kind of request it was.
    pub operation: Operation,
    /// The setting or action, the job of a resume, or empty for a reset.
    pub capability: Arc<str>,
    /// Of the resolved request; of the request as sent, if it was refused.
    pub digest: Digest,
    /// How it ended.
    pub outcome: Outcome,
    /// Whether a person confirmed it.
    pub approved: bool,
    /// When the device took it up, in Unix seconds.
    pub started: f64,
    /// When it ended, in Unix seconds.
    pub finished: f64,
    /// The value that a write set, or how a reset was verified.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub value: Value,
    /// Why it did not end as done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    /// The job that it started or resumed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<Arc<JobRecord>>,
    /// What its job published.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<Artifact>,
}

/// The requests that can cause an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Operation {
    /// Write a setting.
    Write,
    /// Invoke an action.
    Invoke,
    /// Resume a paused job.
    Resume,
    /// Lift a latch.
    Reset,
}

/// How a request ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// It ran to its end.
    Done,
    /// A gate turned it away. Nothing happened.
    Refused,
    /// It started, and failed before any effect. Nothing happened.
    Failed,
    /// It was ended early. Part of it may have happened, and no more of it will.
    Cancelled,
    /// Nobody knows how much of it happened.
    Unknown,
}

impl Receipt {
    /// The job's result, or the written value.
    pub fn result(&self) -> &Value {
        self.job.as_ref().map_or(&self.value, |job| &job.result)
    }
}

impl Operation {
    /// The method of the protocol that asks for it.
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::Write => "settings/write",
            Self::Invoke => "actions/invoke",
            Self::Resume => "jobs/resume",
            Self::Reset => "safety/reset",
        }
    }

    pub(crate) fn of_method(method: &str) -> Option<Self> {
        let all = [Self::Write, Self::Invoke, Self::Resume, Self::Reset];
        all.into_iter().find(|it| it.method() == method)
    }

    /// The operation's name in a receipt.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Invoke => "invoke",
            Self::Resume => "resume",
            Self::Reset => "reset",
        }
    }
}
