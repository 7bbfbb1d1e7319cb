//! Rhai scripts, which see a [`Lab`] and nothing else.
//!
//! A script cannot approve, reset, or go on past a stop or an unknown outcome.
//!
//! ```
//! # let home = tempfile::tempdir()?;
//! # let pump = mhp_fixtures::pump::Pump::simulated(Default::default()).0.start()?;
//! # let lab = mhp::lab::Lab::builder().home(home.path()).device("pump", &pump).open()?;
//! use mhp::lab::script::{Cause, Script};
//!
//! let count = Script::new("count", r#"lab["pump"].read("doses")"#);
//! assert_eq!(count.start(&lab).wait().result, 0);
//!
//! // Nobody was given to ask, so what needs a person ends the script.
//! let purge = Script::new("purge", r#"lab["pump"].invoke("purge")"#);
//! assert_eq!(purge.run(&lab).failure.unwrap().cause, Cause::Unapproved);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod effects;
mod growth;
mod report;
mod running;
mod sandbox;
mod session;
mod source;
mod supervision;
mod values;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

pub use report::{Cause, Failure, Report};
pub use running::Running;

use super::Lab;
use crate::record::Preview;

type Approver = Arc<dyn Fn(&Preview) -> bool + Send + Sync>;
type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// A script, and what it is to be run with.
///
/// [`script`](crate::lab::script) has an example.
#[derive(Clone)]
#[must_use = "nothing happens until it is `run`"]
pub struct Script {
    name: String,
    source: Arc<str>,
    params: Map<String, Value>,
    limits: Limits,
    approver: Option<Approver>,
    listener: Option<Listener>,
}

/// What one run of a script may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// From its start to its end, with every wait: four hours by default.
    pub time: Duration,
    /// Steps of the interpreter: 50 million by default.
    pub operations: u64,
    /// Of its variables, as sampled while it runs: 64 MiB by default.
    pub memory_bytes: usize,
    /// Of what it prints, and again of its result: 64 KiB by default.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(4 * 3600),
            operations: 50_000_000,
            memory_bytes: 64 << 20,
            output_bytes: 64 << 10,
        }
    }
}

impl Script {
    /// The script with this text. `name` names its run in the log.
    pub fn new(name: impl Into<String>, source: impl AsRef<str>) -> Self {
        let source = source.as_ref();
        Self {
            name: name.into(),
            source: source.strip_prefix('\u{feff}').unwrap_or(source).into(),
            params: Map::new(),
            limits: Limits::default(),
            approver: None,
            listener: None,
        }
    }

    /// The script in this file, under the file's name.
    pub fn open(file: impl AsRef<Path>) -> Result<Self, Failure> {
        let file = file.as_ref();
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self::new(name, source::read(file)?))
    }

    /// Gives values to `lab.param(name)`. A name that the script never mentions fails the run.
    pub fn params(mut self, params: impl IntoIterator<Item = (String, Value)>) -> Self {
        self.params.extend(params);
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Says how to show a person a request that needs their yes. Their no ends the script, and so
    /// does such a request with no approver.
    ///
    /// `ask` runs on a thread of its own. If the script ends first, its answer is ignored.
    pub fn approver(mut self, ask: impl Fn(&Preview) -> bool + Send + Sync + 'static) -> Self {
        self.approver = Some(Arc::new(ask));
        self
    }

    /// Hands on each line of the report's output as it is printed.
    pub fn on_print(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Runs it to its end, as a new run of `lab`. If that is a plan, so is this.
    pub fn run(&self, lab: &Lab) -> Report {
        self.start(lab).wait()
    }

    /// Rehearses it: nothing is actuated, saved or logged, and nobody is asked.
    pub fn plan(&self, lab: &Lab) -> Report {
        self.run(&lab.plan())
    }

    /// [`run`](Self::run), in the background.
    pub fn start(&self, lab: &Lab) -> Running {
        let run = match lab.is_plan() {
            true => lab.plan(),
            false => lab.run(&self.name),
        };
        Running::start(self.clone(), run)
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Script").field(&self.name).finish()
    }
}
