//! What a device says about a request: errors, job records and receipts.

mod error;

pub use error::{Error, ErrorKind};
