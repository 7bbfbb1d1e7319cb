//! The `mhp` command.

mod check;
mod command;

pub use command::run;
