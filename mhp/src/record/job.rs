//! What is known of a job.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Outcome, Provenance};

/// A snapshot of one run of an action.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct JobRecord {
    /// `job_` and eight hex digits.
    pub id: Arc<str>,
    /// The action that it runs.
    pub action: Arc<str>,
    /// Where it stands.
    pub state: JobState,
    /// It holds at its next checkpoint.
    pub paused: bool,
    /// From 0 to 1.
    pub progress: f64,
    /// What the action returned.
    pub result: Value,
    /// Why it failed.
    pub error: Option<String>,
    /// [`Outcome::Unknown`] if it failed after an effect.
    pub outcome: Option<Outcome>,
    /// What it asks of the operator.
    pub waiting: Option<String>,
    /// The session that started it.
    pub owner: Option<Arc<str>>,
    /// The saved method that it runs.
    pub method: Option<Provenance>,
    /// The project that the run belongs to.
    pub project: Option<String>,
    /// In Unix seconds.
    pub started: f64,
    /// In Unix seconds.
    pub finished: Option<f64>,
    /// What went wrong beside the job itself, such as recording the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub warning: Option<String>,
}

/// Where a job stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobState {
    /// Admitted, and not yet started.
    #[default]
    Queued,
    /// Under way.
    Running,
    /// Waiting for a person.
    WaitingOperator,
    /// It ran to its end.
    Done,
    /// It ended in an error.
    Failed,
    /// It was ended early.
    Cancelled,
    /// It was only rehearsed.
    #[serde(rename = "dryRun")]
    DryRun,
}

impl JobState {
    /// The state's name on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::WaitingOperator => "waiting_operator",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::DryRun => "dryRun",
        }
    }

    /// Whether the job has ended.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Done | Self::Failed | Self::Cancelled)
    }
}
