//! What a driver's author touches.
//!
//! `#[derive(Device)]` fills in [`Driver`]. Whatever it writes can be written by hand, with
//! [`Bindings`].
//!
//! ```
//! use mhp::link::NoLink;
//! use mhp::{Action, Control, Device, Fault, Job, Setting, Signal};
//!
//! #[derive(Device, Default)]
//! #[device(class = "counter")]
//! struct Counter {
//!     #[setting(cell, min = 1, max = 10, initial = 1)]
//!     step: Setting<u32>,
//!     #[signal(cell, max_age_s = 60)]
//!     total: Signal<u32>,
//!     #[action(run = Self::count)]
//!     count: Action,
//! }
//!
//! impl Counter {
//!     fn count(&self, _: Control<NoLink>, job: &Job) -> Result<(), Fault> {
//!         let step = self.step.get().ok_or_else(|| Fault::new("write `step` first"))?;
//!         for done in 1..=3 {
//!             job.checkpoint()?;
//!             self.total.set(done * step);
//!             job.progress(f64::from(done) / 3.0);
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let device = Device::builder(Counter::default()).simulated().start()?;
//! let counter = device.control()?.write(Counter::STEP, 5).run()?;
//! counter.invoke(Counter::COUNT, ()).run()?;
//! assert_eq!(device.read(Counter::TOTAL)?, 15);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod acknowledge;
mod bindings;
pub(crate) mod derived;
mod fields;
mod job;
mod keys;
mod mounted;
mod pattern;
mod publish;
mod spec;
mod template;
mod templated;

pub use acknowledge::Acknowledgement;
pub use bindings::{ActionBinding, Bindings, Observation, SettingBinding, SignalBinding};
pub(crate) use fields::Cell;
pub use fields::{Action, Setting, Signal};
pub use job::Job;
pub(crate) use job::JobHost;
pub use keys::{ActionKey, Forbidden, Rules, SettingKey, SignalKey};
pub(crate) use keys::{Cancellable, DuringJob, KeyRules, Operable, Pausable};
pub(crate) use mounted::{Instrument, Mount};
pub use publish::Room;
pub use spec::{
    ActionSpec, Approval, Descriptor, Guard, Risk, SafetySpec, SettingSpec, SignalSpec, Source,
    WatchdogAction,
};
pub(crate) use template::{Piece, pieces};
pub use templated::{Commands, Query};

/// A kind of device: what it declares, and the code that serves it. Derive it with
/// `#[derive(Device)]`, or write it by hand for a driver that learns its capabilities at run time.
///
/// [`Bindings`] has an example.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a driver",
    note = "add `#[derive(mhp::Device)]` to it"
)]
pub trait Driver: Send + Sync + Sized + 'static {
    /// The way to its instrument.
    type Link: crate::link::Link;

    /// Whether a typed request leaves out each parameter that is `None`, and does not send null.
    #[doc(hidden)]
    const OMITS_NONE: bool = false;

    /// Its capabilities. Called once, before the device starts.
    fn bindings(&self) -> Bindings<Self>;
}
