//! What a device says about itself.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Whether a device takes effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceState {
    /// It does.
    Idle,
    /// A job runs.
    Busy,
    /// An outcome was unknown. It takes none until it is reset.
    Fault,
    /// It was stopped. It takes none until it is reset.
    Estop,
}

impl DeviceState {
    /// The state's name on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Busy => "busy",
            Self::Fault => "fault",
            Self::Estop => "estop",
        }
    }
}

/// The answer to a ping.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Status {
    /// Whether it takes effects.
    pub state: DeviceState,
    /// Why it faulted.
    pub fault_reason: Option<String>,
    /// The session that holds the lease.
    pub lease: Option<Arc<str>>,
    /// Names the observed stop that still stands, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) proof: Option<String>,
}

/// What came of a stop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct StopReport {
    /// The stop command was taken.
    pub acknowledged: bool,
    /// The instrument was then observed to be stopped.
    pub stopped: bool,
    /// Why it was not.
    pub stop_error: Option<String>,
    /// Names the observation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) proof: Option<String>,
}

impl StopReport {
    /// How every proof from one start of a device begins.
    pub(crate) fn proof_prefix(boot: u64) -> String {
        format!("proof_{boot:x}_")
    }
}
