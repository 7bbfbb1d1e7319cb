//! Put lab instruments in front of AI agents and scripts.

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
