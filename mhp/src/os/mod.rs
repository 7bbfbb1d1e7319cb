//! What differs between operating systems.

pub(crate) mod durable;
pub(crate) mod ports;
mod home;
pub(crate) mod watch;

pub(crate) use home::home;
