//! What differs between operating systems.

pub(crate) mod durable;
mod home;
pub(crate) mod ports;
pub(crate) mod process;
pub(crate) mod server;
pub(crate) mod watch;

pub(crate) use home::home;
#[cfg(unix)]
pub(crate) mod child;
#[cfg(unix)]
pub(crate) mod pipes;
#[cfg(feature = "lab")]
pub(crate) mod sockets;
