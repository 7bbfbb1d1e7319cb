//! Every lock, wait, clock and thread of the core, named once so that a model checker can stand in.
//!
//! The model exists only in this crate's own tests, under `--cfg mhp_shuttle`.

#[cfg(all(test, mhp_shuttle))]
mod model;

use std::io;

#[cfg(all(test, mhp_shuttle))]
pub(crate) use {
    model::{Condvar, Instant, Mutex, MutexGuard, sleep},
    shuttle::{sync::atomic, thread::Builder},
};
#[cfg(not(all(test, mhp_shuttle)))]
pub(crate) use {
    parking_lot::{Condvar, Mutex, MutexGuard},
    std::sync::atomic,
    std::thread::{Builder, sleep},
    std::time::Instant,
};

/// Starts a named thread that nobody joins.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    Builder::new().name(name.into()).spawn(work).map(drop)
}
