//! YAML 1.1 as PyYAML's safe loader reads it, which is the dialect of method records.
//!
//! A record's hash covers the type of each value, so the dialect matters: here `yes` is a boolean,
//! `012` is ten and `1e3` is text.

mod read;
mod scalar;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;
