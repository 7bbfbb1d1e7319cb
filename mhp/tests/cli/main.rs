//! The `mhp` command.
