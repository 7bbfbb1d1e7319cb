//! Simulated instruments, each under a real driver.
