//! What differs between operating systems.

pub(crate) mod durable;
pub(crate) mod watch;
