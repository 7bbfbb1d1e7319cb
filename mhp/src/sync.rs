//! Every lock, wait and thread of the core, named once so that a model checker can stand in.

use std::{io, thread};

pub(crate) use parking_lot::{Condvar, Mutex, MutexGuard};
pub(crate) use std::thread::sleep;
pub(crate) use std::time::Instant;

/// Starts a named thread that nobody joins.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new()
        .name(name.into())
        .spawn(work)
        .map(drop)
}
