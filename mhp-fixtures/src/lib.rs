//! Simulated instruments, each under a real driver.

pub mod rigol;
