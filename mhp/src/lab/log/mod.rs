//! The run log: one file of hash-chained JSON Lines for each run, under `runs/`.

mod csv;
mod entry;
mod journal;
mod plot;
mod reader;
mod time;

pub(super) use entry::tell_stop;
pub use entry::{Ending, Entry, Fact, Request};
pub(super) use journal::Journal;
pub use reader::{Log, Runs};
pub(crate) use time::timestamp;

/// The version that a run's first entry states.
const FORMAT: u64 = 1;
const FOLDER: &str = "runs";
const EXTENSION: &str = "jsonl";
/// What stands between a line's content and the hash of that content.
const SEAL: &str = ",\"hash\":\"";
