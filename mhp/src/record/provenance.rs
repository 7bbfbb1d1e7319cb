//! Which saved method a job ran.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Names the exact parameters behind a result: one version of a method, and what was changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The project that owns the method.
    pub project: String,
    /// The method's name within its project.
    pub name: String,
    /// The version that ran.
    pub version: u64,
    /// The hash of that version's action and parameters.
    pub hash: String,
    /// The parameters that this run set differently, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrides: Option<Map<String, Value>>,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} v{}", self.project, self.name, self.version)?;
        match self.overrides {
            Some(_) => f.write_str(" with overrides"),
            None => Ok(()),
        }
    }
}
