//! A request as the device would run it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Digest, Operation, Provenance};

/// A request that has passed a dry run, with its method, defaults and rounding applied.
///
/// It displays as the line that a person confirms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Preview {
    /// The device's id.
    pub device: Arc<str>,
    /// What kind of request it is.
    pub operation: Operation,
    /// The setting or action.
    pub capability: Arc<str>,
    /// The value or parameters that the driver would get.
    pub input: Value,
    /// The saved method that they come from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<Provenance>,
    /// The project that the run would belong to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What an approval is bound to, and what the receipt will carry.
    pub digest: Digest,
    /// What a real run would meet.
    #[serde(flatten)]
    pub obstacles: Obstacles,
    /// Advice to save these parameters as a method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method_hint: Option<String>,
    /// Names the approval that a person may now give.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) approval_id: Option<Arc<str>>,
}

/// What refuses a real run, and is only reported by a dry one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Obstacles {
    /// A person must confirm it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_approval: bool,
    /// The session must take the lease first.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_lease: bool,
    /// Another session holds the lease.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lease_held_by: Option<Arc<str>>,
    /// Which job is in the way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy_now: Option<String>,
}

impl fmt::Display for Preview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (device, name, input) = (&self.device, &self.capability, &self.input);
        match self.operation {
            Operation::Write => write!(f, "set {name} to {input} on {device}"),
            Operation::Invoke if input.is_null() => write!(f, "run {name} on {device}"),
            Operation::Invoke => write!(f, "run {name} on {device} with {input}"),
            Operation::Resume => write!(f, "resume {name} on {device}"),
            Operation::Reset => write!(f, "reset {device}, on your word that it is stopped"),
        }?;
        (self.method.iter()).try_for_each(|method| write!(f, ", from method {method}"))
    }
}
