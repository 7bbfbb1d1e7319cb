//! Put lab instruments in front of AI agents and scripts.
//!
//! No effect happens twice because a reply was lost, and no stop is reported that was not observed.
//!
//! ```
//! use mhp::link::Simulator;
//! use mhp::{Device, Line, Setting};
//!
//! #[derive(Device, Default)]
//! #[device(class = "fan", link = Line, sync = "ID?", estop = "OFF", stopped = (query = "STILL?"))]
//! struct Fan {
//!     #[setting(unit = "rpm", max = 3000, command = "SPEED {}")]
//!     speed: Setting<u32>,
//! }
//!
//! let instrument = Simulator::new(|line| match line {
//!     "ID?" => Some("FAN".into()),
//!     "STILL?" => Some("1".into()),
//!     _ => None,
//! });
//! let device = Device::builder(Fan::default()).link(instrument).start()?;
//! let fan = device.control()?.write(Fan::SPEED, 1200).run()?;
//! assert!(fan.write(Fan::SPEED, 9000).run().is_err());
//! device.estop("done")?.observe()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Write a driver | [`Device`](derive@Device) the derive, [`Schema`](derive@Schema), [`link`] and [`testing`] |
//! | Drive a device | [`Device`](struct@Device) the handle, and [`request`] |
//! | Serve one | [`Builder::main`](client::Builder::main) |
//!
//! # Features
//!
//! None is on by default. Without any, a driver serves its instrument on standard input and output.
//!
//! | Feature | Adds |
//! |---|---|
//! | `testing` | Transcripts and the conformance suite, for `[dev-dependencies]` |
//! | `http` | Serving over HTTP |
//! | `remote` | `Device::connect`, to a child process |
//! | `http-client` | `Device::connect`, to a URL too |
//! | `lab` | The fleet, the directory, the run log and plans |
//! | `scripts` | Rhai scripts in a lab |
//! | `mcp` | Serving a lab to an agent |
//! | `controlled` | The finite controlled MCP client |
//! | `source-check` | Checking its declarations against Python source |
//! | `cli` | The `mhp` command |
//!
//! The repository's `docs` folder is the manual.

#![warn(missing_debug_implementations)]
// The core holds the little that only a feature calls. The build with every feature finds what is dead.
#![cfg_attr(
    not(all(feature = "cli", feature = "http")),
    allow(dead_code, unused_imports)
)]

// The derives name `::mhp`, and this crate uses them too.
extern crate self as mhp;

/// Implements `Debug` as the type's name alone, with no bound beyond the type's own.
macro_rules! opaque_debug {
    ($name:ident $(<$($parameter:tt $(: $bound:path)?),+>)?) => {
        impl$(<$($parameter $(: $bound)?),+>)? std::fmt::Debug for $name$(<$($parameter),+>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod client;
mod codec;
#[cfg(feature = "controlled")]
pub mod controlled;
pub mod driver;
#[cfg(all(test, mhp_shuttle))]
mod interleavings;
#[cfg(feature = "lab")]
pub mod lab;
pub mod link;
pub mod methods;
mod os;
pub mod package;
mod program;
pub mod record;
pub mod request;
mod rpc;
mod runtime;
pub mod shape;
mod sync;
pub mod testing;

pub use client::{Device, PersonsWord, Stop, StopProof};
pub use driver::{Action, Driver, Job, Setting, Signal};
pub use link::{Fault, Line, Operator, Reader, Scpi, Stopper, Vendor};
pub use mhp_derive::{Device, Schema};
pub use package::Package;
pub use record::{ArtifactRef, DeviceState, Error, ErrorKind, Event, ImageRef, Outcome};
pub use request::{Control, Fenced, Pending, Progress, Retired, RunError, Unissued};
#[cfg(feature = "remote")]
pub use rpc::Remote;
#[cfg(feature = "http")]
pub use rpc::http;
pub use serde_json;
pub use shape::{Json, Schema};

/// What the derives' output names. It is no part of the public API.
#[doc(hidden)]
pub mod __derive {
    pub use crate::driver::derived::*;
    pub use crate::shape::derived::*;
}
