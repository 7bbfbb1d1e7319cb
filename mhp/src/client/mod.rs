//! The typed handle to a device, in this process or in another.
//!
//! A [`Device`] reads, subscribes and stops from any thread. Effects take its one
//! [`Control`](crate::Control), and go through the states of [`request`](crate::request).
//!
//! ```
//! use mhp::{DeviceState, Event};
//! use mhp_fixtures::pump::Pump;
//!
//! let (builder, _) = Pump::simulated(Default::default());
//! let device = builder.start()?;
//! assert!(device.read(Pump::CLAMPED)?);
//!
//! let mut events = device.subscribe()?;
//! device.control()?.write(Pump::RATE, 4.0).run()?;
//! assert!(events.any(|event| matches!(event, Event::SettingChanged { .. })));
//!
//! let stop = device.estop("end of the shift")?;
//! let _proof = stop.observe()?;
//! assert_eq!(device.status()?.state, DeviceState::Estop);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod asked;
mod backend;
mod builder;
mod control;
mod device;
mod fetch;
mod guidance;
mod issued;
mod local;
mod methods;
mod stop;
mod untyped;

pub use asked::Asked;
pub(crate) use asked::Decode;
pub(crate) use backend::Debt;
pub(crate) use backend::{Backend, Fate, Trail};
pub use builder::Builder;
pub(crate) use device::Custody;
pub use device::Device;
pub use issued::Issued;
pub use methods::Methods;
pub use stop::{PersonsWord, Stop, StopProof};
pub use untyped::Untyped;
pub(crate) use untyped::{AnyRules, Named};

pub use crate::runtime::{ArtifactLimits, Events};
