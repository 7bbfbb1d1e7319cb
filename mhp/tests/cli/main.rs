//! The `mhp` command.

mod check;
mod check_source;
#[cfg(feature = "http")]
mod device;
#[cfg(feature = "http")]
mod directory;
mod lab;
mod new;
#[cfg(unix)]
mod walk;
