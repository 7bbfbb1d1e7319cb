//! Closed, bounded shapes of values.
//!
//! A [`Shape`] says which JSON values a signal, setting, parameter or result may take.
//! [`Shape::resolve`] is the gate for inputs and [`Shape::check`] the one for outputs.
//!
//! ```
//! use mhp::Schema;
//! use mhp::serde_json::json;
//! use mhp::shape::Shape;
//!
//! #[derive(Schema)]
//! struct Well {
//!     #[schema(one_of("A", "B"))]
//!     row: String,
//!     fill: Percent,
//! }
//!
//! struct Percent(f64);
//!
//! impl Schema for Percent {
//!     fn shape() -> Shape {
//!         f64::shape().unit("%").min(0).max(100)
//!     }
//! }
//!
//! let well = Well::shape();
//! well.check("well", &json!({"row": "A", "fill": 80}))?;
//! let violation = well.resolve("well", &mut json!({"row": "A", "fill": 120})).unwrap_err();
//! assert_eq!(violation.to_string(), "well.fill: 120 is above max 100 %");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
