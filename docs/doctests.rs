//! Compiles and runs the Rust blocks of the README and the manual.
