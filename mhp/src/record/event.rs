//! What a device announces.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{JobRecord, StopReport};

/// A notification. It serializes as the wire's `method` and `params`; `by` names a session.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "method", content = "params")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum Event {
    /// A cell was set, or a polled signal changed, at Unix time `ts`.
    #[serde(rename = "notifications/signals/update")]
    Signal {
        name: Arc<str>,
        value: Value,
        ts: f64,
    },
    /// A setting was written.
    #[serde(rename = "notifications/settings/changed")]
    SettingChanged {
        name: Arc<str>,
        value: Value,
        by: Arc<str>,
    },
    /// A job started.
    #[serde(rename = "notifications/jobs/started")]
    JobStarted { job: JobRecord },
    /// A job advanced; `details` are whatever its driver adds, such as the cycle.
    #[serde(rename = "notifications/jobs/progress")]
    JobProgress {
        job: JobRecord,
        #[serde(flatten)]
        details: Map<String, Value>,
    },
    /// A job was paused.
    #[serde(rename = "notifications/jobs/paused")]
    JobPaused { job: JobRecord, by: Arc<str> },
    /// A job was resumed.
    #[serde(rename = "notifications/jobs/resumed")]
    JobResumed { job: JobRecord, by: Arc<str> },
    /// A job was asked to cancel.
    #[serde(rename = "notifications/jobs/cancelling")]
    JobCancelling { job: JobRecord, by: Arc<str> },
    /// A job ended.
    #[serde(rename = "notifications/jobs/finished")]
    JobFinished { job: JobRecord },
    /// The device was stopped, by a session or by the `watchdog`.
    #[serde(rename = "notifications/safety/estop")]
    Estop {
        by: Arc<str>,
        reason: Option<String>,
        #[serde(flatten)]
        report: StopReport,
    },
    /// The device latched `fault`.
    #[serde(rename = "notifications/safety/fault")]
    Fault { reason: String },
    /// A latch was lifted.
    #[serde(rename = "notifications/safety/reset")]
    Reset { by: Arc<str>, verified: String },
    /// A method was saved; `method` is its card.
    #[serde(rename = "notifications/methods/saved")]
    MethodSaved { method: Value, by: Arc<str> },
    /// A method was retired; `method` is its card.
    #[serde(rename = "notifications/methods/retired")]
    MethodRetired { method: Value, by: Arc<str> },
    /// The person at the instrument is asked to act, perhaps for the job with this id.
    #[serde(rename = "notifications/operator/instruction")]
    Instruction { text: String, job: Option<Arc<str>> },
    /// This subscriber fell behind, and `missed` events were dropped here. It is 0 where a
    /// remote device's stream broke, and nobody could count them.
    #[serde(rename = "notifications/events/gap")]
    Gap { missed: u64 },
}
