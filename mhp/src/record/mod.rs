//! What a device says about a request: errors, job records, receipts and events.
//!
//! ```
//! # use mhp_fixtures::pump::Pump;
//! # let device = Pump::simulated(Default::default()).0.start()?;
//! use mhp::{ErrorKind, Outcome};
//!
//! let request = device.control()?.write(Pump::RATE, 900.0);
//! assert_eq!(request.dry_run().unwrap_err().kind(), ErrorKind::LimitViolation);
//!
//! let retired = request.abandon().write(Pump::RATE, 9.0).issue()?.settle()?;
//! let receipt = retired.receipt().unwrap();
//! assert_eq!((&*receipt.capability, receipt.outcome), ("rate", Outcome::Done));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod artifact;
mod command_id;
mod digest;
mod error;
mod event;
mod job;
mod preview;
mod provenance;
mod receipt;
mod status;

use std::time::UNIX_EPOCH;

pub use artifact::{Artifact, ArtifactRef, ImageRef};
pub use command_id::CommandId;
pub use digest::Digest;
pub use error::{Error, ErrorKind};
pub use event::Event;
pub use job::{JobRecord, JobState};
pub use preview::{Obstacles, Preview};
pub use provenance::Provenance;
pub use receipt::{Operation, Outcome, Receipt};
pub use status::{DeviceState, Status, StopReport};

/// The method of the protocol that asks for the stop.
pub(crate) const STOP: &str = "safety/estop";

/// The time as the wire and the files give it: Unix seconds, to the microsecond.
pub(crate) fn now() -> f64 {
    let since = UNIX_EPOCH.elapsed().unwrap_or_default();
    since.as_micros() as f64 / 1e6
}
