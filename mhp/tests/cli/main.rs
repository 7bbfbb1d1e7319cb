//! The `mhp` command.

mod check;
mod check_source;
