//! Closed, bounded shapes of values.
//!
//! A [`Shape`] says which JSON values a signal, setting, parameter or result may take.
//! [`Shape::resolve`] is the gate for inputs and [`Shape::check`] the one for outputs.

mod build;
mod check;
pub(crate) mod derived;
mod json_schema;
mod model;
mod number;
mod problems;
mod resolve;
mod types;
mod variant;
mod violation;

pub use build::Numeric;
pub use model::{Field, Kind, Layer, Limits, Schema, Shape};
pub(crate) use number::{compare, is_among};
pub use types::{DEFAULT_MAX_BYTES, DEFAULT_MAX_LEN, Json};
pub use violation::Violation;
