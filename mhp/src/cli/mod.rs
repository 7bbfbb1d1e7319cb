//! The `mhp` command, and every driver's `main`.

#[cfg(feature = "cli")]
mod check;
#[cfg(feature = "cli")]
mod check_source;
#[cfg(feature = "cli")]
mod command;
mod driver;
mod gates;
mod listen;

#[cfg(feature = "cli")]
pub use command::run;
