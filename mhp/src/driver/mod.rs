//! What a driver's author touches.

mod spec;

pub use spec::{
    ActionSpec, Approval, Descriptor, Guard, Risk, SafetySpec, SettingSpec, SignalSpec, Source,
    WatchdogAction,
};
