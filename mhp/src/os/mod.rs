//! What differs between operating systems.

pub(crate) mod durable;
pub(crate) mod ports;
pub(crate) mod watch;
