//! Shapes, through the public API.

mod agreement;
mod derive;
mod problems;
mod values;

use mhp::{Error, Schema};
use serde_json::Value;

/// What a driver would receive for this input.
fn resolve<T: Schema>(mut value: Value) -> Result<Value, Error> {
    let shape = T::shape();
    assert_eq!(shape.problems(), [""; 0]);
    shape.resolve("it", &mut value)?;
    Ok(value)
}

/// The code and message with which this input is refused.
fn refusal<T: Schema>(value: Value) -> String {
    let error = resolve::<T>(value).unwrap_err();
    format!("{} {error}", error.kind().code())
}
