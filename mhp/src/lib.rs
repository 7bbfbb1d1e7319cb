//! Put lab instruments in front of AI agents and scripts.

// The derives name `::mhp`, and this crate uses them too.
extern crate self as mhp;

#[cfg(feature = "cli")]
pub mod cli;
mod codec;
pub mod driver;
pub mod methods;
mod os;
pub mod package;
mod record;
pub mod shape;

pub use mhp_derive::Schema;
pub use record::{Error, ErrorKind};
pub use serde_json;
pub use shape::{Json, Schema};
