//! The `Device` and `Schema` derives. Use them through the `mhp` crate.
