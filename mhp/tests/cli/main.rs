//! The `mhp` command.

mod check;
