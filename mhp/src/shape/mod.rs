//! Closed, bounded shapes of values.

mod model;

pub use model::{Field, Kind, Layer, Limits, Schema, Shape};
