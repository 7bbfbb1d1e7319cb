//! The run log: one file of hash-chained JSON Lines for each run, under `runs/`.
//!
//! ```
//! # let home = tempfile::tempdir()?;
//! # let pump = mhp_fixtures::pump::Pump::simulated(Default::default()).0.start()?;
//! # let lab = mhp::lab::Lab::builder().home(home.path()).device("pump", &pump).open()?;
//! use mhp::lab::log::{Fact, Runs};
//!
//! lab.note("the tubing is new");
//!
//! let log = Runs::new(lab.home()).read("last")?;
//! assert!(log.flaws.is_empty()); // its chain of hashes is whole
//! assert!(log.entries.iter().any(|entry| matches!(entry.fact, Fact::Note { .. })));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod csv;
mod entry;
mod journal;
mod plot;
mod reader;

pub(super) use entry::tell_stop;
pub use entry::{Ending, Entry, Fact, Request};
pub(super) use journal::Journal;
pub use reader::{Log, Runs};

/// The version that a run's first entry states.
const FORMAT: u64 = 1;
const FOLDER: &str = "runs";
const EXTENSION: &str = "jsonl";
/// What stands between a line's content and the hash of that content.
const SEAL: &str = ",\"hash\":\"";
