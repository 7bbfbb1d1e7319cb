//! What a driver's author touches.
//!
//! `#[derive(Device)]` fills in [`Driver`]. Whatever it writes can be written by hand, with
//! [`Bindings`].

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
