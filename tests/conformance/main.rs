//! The conformance suite passes sound drivers, and catches broken ones.

mod broken;
mod fixtures;
