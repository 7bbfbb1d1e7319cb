//! A lab: many devices under one home folder, with a run log, plans and one stop for all.
//!
//! A [`Lab`] gives out ordinary [`Device`](struct@crate::Device) handles. What a program does through them
//! is written to the [`log`] or, in a [plan](Lab::plan), only rehearsed.
//!
//! ```
//! # let home = tempfile::tempdir()?;
//! # let pump = mhp_fixtures::pump::Pump::simulated(Default::default()).0.start()?;
//! use mhp::lab::Lab;
//!
//! let lab = Lab::builder().home(home.path()).device("pump", &pump).open()?;
//! let plan = lab.plan();
//! for lab in [&plan, &lab.run("slow down")] {
//!     lab.device("pump")?.control()?.write_named("rate", 0.5).run()?;
//! }
//! assert_eq!(plan.steps().len(), 1);
//! assert!(lab.estop_all("closing").iter().all(|it| it.report.stopped));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod debts;
pub mod directory;
pub mod fleet;
mod handle;
pub mod log;
mod logged;
#[cfg(feature = "mcp")]
mod mcp;
mod member;
mod neighbours;
mod plan;
mod run;
#[cfg(feature = "scripts")]
pub mod script;
mod site;
mod stop;
mod underway;

use std::fmt::Display;
use std::path::Path;

pub use builder::Builder;
pub use fleet::Fleet;
pub use handle::Lab;
pub use plan::{Step, Verdict};
pub use stop::{Route, Stopped};

use crate::codec::canonical::sha256_hex as sha256;
use crate::record::{Error, ErrorKind};

/// The error for a file or folder that cannot be used.
fn cannot(verb: &str, path: &Path, why: impl Display) -> Error {
    let message = format!("cannot {verb} {}: {why}", path.display());
    Error::new(ErrorKind::Failed, message)
}

/// Eight hex digits that no other process is likely to draw.
fn nonce() -> String {
    use std::hash::{BuildHasher, RandomState};
    format!(
        "{:08x}",
        RandomState::new().hash_one(std::process::id()) as u32
    )
}

/// The sorted names, without `.extension`, of such files in a folder that need not exist.
fn stems(folder: &Path, extension: &str) -> Result<Vec<String>, Error> {
    let files = match std::fs::read_dir(folder) {
        Err(why) if why.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
        files => files.map_err(|why| cannot("list", folder, why))?,
    };
    let stem = |file: std::fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        let stem = name.strip_suffix(extension)?.strip_suffix('.')?;
        crate::package::is_safe_id(stem).then(|| stem.to_owned())
    };
    let mut stems: Vec<_> = files.flatten().filter_map(stem).collect();
    stems.sort_unstable();
    Ok(stems)
}

/// Text from outside, with nothing in it that moves a terminal's cursor.
pub(crate) fn printable(text: &str) -> String {
    let shown = |c: char| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    };
    text.chars().map(shown).collect()
}
