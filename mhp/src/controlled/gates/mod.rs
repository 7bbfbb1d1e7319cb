//! Offline checks of a controlled declaration: G3 on its resolution, and G7 on its source and wire.
//!
//! They are necessary checks, and prove nothing of what a tool does to an instrument.
//!
//! ```
//! use mhp::controlled::gates::{self, Expected, Recording};
//! use mhp_fixtures::rigol::{FakeServer, Rigol};
//!
//! let reviewed = Expected { fingerprint: Some("sha256:0".into()), ..Expected::default() };
//! assert!(gates::check_resolution(Rigol::declaration(), None, &reviewed).is_err());
//!
//! let wire = Recording::default();
//! Rigol::over(wire.of(FakeServer::default())).start()?.estop("to see its requests")?;
//! gates::check_requests(&Rigol::declaration().compile()?, &wire.requests())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "source-check")]
mod python;
mod requests;
mod resolution;
#[cfg(feature = "source-check")]
mod source;

pub use requests::{Recorded, Recorder, Recording, check_requests};
pub use resolution::{Expected, check_resolution};
#[cfg(feature = "source-check")]
pub use source::Claims;
#[cfg(feature = "source-check")]
pub(crate) use source::MOST_SOURCE_BYTES;

/// How many disagreements are spelt out.
const MOST_LISTED: usize = 100;

/// Why a gate failed. Each line names a place, its cause and its fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct Disagreements(pub Vec<String>);

impl Disagreements {
    fn one(problem: impl ToString) -> Self {
        Self(vec![problem.to_string()])
    }

    fn none_of(problems: impl IntoIterator<Item = String>) -> Result<(), Self> {
        let mut problems = problems.into_iter().fuse();
        let mut listed: Vec<_> = problems.by_ref().take(MOST_LISTED).collect();
        let rest = problems.count();
        listed.extend((rest > 0).then(|| format!("and {rest} more")));
        match listed.is_empty() {
            true => Ok(()),
            false => Err(Self(listed)),
        }
    }
}
