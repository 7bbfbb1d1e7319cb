//! A running device, through the typed handle.

mod approvals;
mod bounds;
mod fields;
mod gate;
mod handlers;
mod jobs;
mod limits;
mod line;
mod proofs;
mod restart;
mod rig;
mod signals;
mod stops;
