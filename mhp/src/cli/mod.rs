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
#[cfg(feature = "cli")]
mod directory;
mod driver;
mod gates;
#[cfg(feature = "cli")]
mod lab;
mod listen;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "cli")]
mod new;
#[cfg(feature = "cli")]
mod owed;
#[cfg(feature = "cli")]
mod runs;

#[cfg(feature = "cli")]
pub use command::run;
