//! Tests for a driver, with no instrument.

mod transcript;

pub use transcript::Transcript;
