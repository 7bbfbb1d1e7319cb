//! The `mhp` command.

#![allow(rustdoc::invalid_html_tags, reason = "its doc comments are `--help`")]

mod check;
mod check_source;
mod command;
mod completions;
mod device;
mod directory;
mod lab;
mod mcp;
mod new;
mod owed;
mod runs;

pub use command::run;
