//! What differs between operating systems.

pub(crate) mod durable;
mod home;
pub(crate) mod ports;
pub(crate) mod process;
#[cfg(feature = "remote")]
pub(crate) mod server;
pub(crate) mod watch;

pub(crate) use home::home;
#[cfg(all(unix, feature = "controlled"))]
pub(crate) mod child;
#[cfg(all(unix, feature = "controlled"))]
pub(crate) mod pipes;
#[cfg(feature = "lab")]
pub(crate) mod sockets;
