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
//! The repository's `docs` folder is the manual.

// The derives name `::mhp`, and this crate uses them too.
extern crate self as mhp;

pub mod cli;
pub mod client;
mod codec;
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
pub use rpc::Remote;
#[cfg(feature = "http")]
pub use rpc::http;
pub use serde_json;
pub use shape::{Json, Schema};
