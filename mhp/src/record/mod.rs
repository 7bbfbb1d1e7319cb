//! What a device says about a request: errors, job records and receipts.

mod error;
mod provenance;

pub use error::{Error, ErrorKind};
pub use provenance::Provenance;
