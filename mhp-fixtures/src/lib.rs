//! Simulated instruments, each under a real driver and with a package of its own.
//!
//! `simulated` gives a builder that is ready to start, and a [`Probe`] of the instrument beneath.
//!
//! ```
//! use mhp_fixtures::pump::{Dose, Pump};
//! use mhp_fixtures::Speed;
//!
//! let (builder, probe) = Pump::simulated(Speed::default());
//! let device = builder.start()?;
//! device.control()?.invoke(Pump::DISPENSE, Dose { volume: 0.5 }).run()?;
//! assert_eq!(probe.look().doses, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod files;
pub mod gc;
pub mod pump;
pub mod rigol;
mod simulation;
pub mod thermocycler;

pub use files::PackageFiles;
pub use simulation::{Probe, Speed};
