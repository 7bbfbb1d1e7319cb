//! The `mhp` command, and every driver's `main`.

#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod check_source;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod completions;
#[cfg(feature = "cli")]
mod device;
mod driver;
mod gates;
mod listen;

#[cfg(feature = "cli")]
pub use command::run;
