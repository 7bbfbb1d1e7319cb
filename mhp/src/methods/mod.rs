//! The method store: named, versioned parameter sets, kept as files.

pub use crate::record::Provenance;
