//! A device's declaration as plain data: what a driver declares and a package tightens.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::shape::Shape;

/// Everything that a device declares.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Descriptor {
    /// Unique among a host's devices. Without a package it is the class.
    pub id: String,
    /// The kind of instrument, such as `pump`.
    pub class: String,
    /// Its maker.
    pub make: Option<String>,
    /// Its model.
    pub model: Option<String>,
    /// Prose for the agent.
    pub notes: Option<String>,
    /// The least risk of each of its capabilities.
    pub risk: Risk,
    /// What can be read.
    pub signals: Vec<SignalSpec>,
    /// What can be written.
    pub settings: Vec<SettingSpec>,
    /// What can be invoked.
    pub actions: Vec<ActionSpec>,
    /// How it stops.
    pub safety: SafetySpec,
}

/// Something that can be read.
///
/// [`Bindings`](super::Bindings) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SignalSpec {
    /// Its name on the wire.
    pub name: String,
    /// Its type, unit and notes.
    pub shape: Shape,
    /// Who answers it.
    pub source: Source,
    /// Reading clears it, so it is read only by name.
    pub consumes: bool,
    /// How often the runtime reads it by itself.
    pub poll: Option<Duration>,
    /// The age past which a cell or polled value is unreadable.
    pub max_age: Option<Duration>,
    /// Its query, if a template serves it.
    pub query: Option<String>,
}

/// Something that can be written.
///
/// [`Bindings`](super::Bindings) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SettingSpec {
    /// Its name on the wire.
    pub name: String,
    /// Its type, unit, limits and notes.
    pub shape: Shape,
    /// What must hold before a write.
    pub guard: Guard,
    /// Its command templates, if templates serve it.
    pub commands: Vec<String>,
}

/// Something that can be invoked, and runs as a job.
///
/// [`Bindings`](super::Bindings) has an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ActionSpec {
    /// Its name on the wire.
    pub name: String,
    /// Prose for the agent.
    pub notes: Option<String>,
    /// Its parameters: an object, or null for none.
    pub params: Shape,
    /// Its result.
    pub returns: Shape,
    /// What must hold before it starts.
    pub guard: Guard,
    /// It takes more than seconds.
    pub long: bool,
    /// It can be paused and resumed.
    pub pausable: bool,
    /// It can be cancelled.
    pub cancellable: bool,
    /// It runs saved methods.
    pub methods: bool,
    /// Its command templates, if templates serve it.
    pub commands: Vec<String>,
    /// Further keys, served with its entry as they are.
    pub metadata: Map<String, Value>,
}

/// What must hold before an effect starts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Guard {
    /// Whether a person must confirm.
    pub approval: Approval,
    /// The worst plausible harm.
    pub risk: Risk,
    /// Boolean signals that must read true.
    pub interlocks: Vec<String>,
    /// It may start while a job runs: a setting's `during_job`, an action's `concurrent`.
    pub during_job: bool,
}

/// How a device stops.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SafetySpec {
    /// The driver has a stop.
    pub estop: bool,
    /// The stop's commands, if templates serve it.
    pub commands: Vec<String>,
    /// How long the lease's holder may stay silent.
    pub watchdog: Option<Duration>,
    /// What its silence causes.
    pub watchdog_action: WatchdogAction,
}

/// Who may cause an effect, from loosest to strictest.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// An agent may act.
    #[default]
    Auto,
    /// A person confirms each request.
    Confirm,
    /// Nobody may: it is listed so that agents know why.
    Forbid,
}

/// The worst plausible harm.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub enum Risk {
    /// Data only.
    #[default]
    R0,
    /// Low energy, and reversible.
    R1,
    /// High energy, or irreversible.
    R2,
    /// Endangers people, the environment or irreplaceable samples. Forces `confirm`.
    R3,
}

/// Who answers a signal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Source {
    /// The driver.
    #[default]
    Instrument,
    /// The runtime: `state`, `busy` and `connected`.
    Runtime,
    /// The lab's record in `config.json`.
    Record,
}

/// What happens when the lease's holder falls silent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WatchdogAction {
    /// The device is stopped.
    #[default]
    Estop,
    /// The lease is freed and the device carries on.
    Release,
}

impl SignalSpec {
    /// A signal that the driver answers on each read.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self {
            name: name.into(),
            shape,
            source: Source::Instrument,
            consumes: false,
            poll: None,
            max_age: None,
            query: None,
        }
    }
}

impl SettingSpec {
    /// A setting that needs no approval and is refused during a job.
    pub fn new(name: impl Into<String>, shape: Shape) -> Self {
        Self {
            name: name.into(),
            shape,
            guard: Guard::default(),
            commands: Vec::new(),
        }
    }
}

impl ActionSpec {
    /// A short action that needs no approval and runs alone.
    pub fn new(name: impl Into<String>, params: Shape, returns: Shape) -> Self {
        Self {
            name: name.into(),
            notes: None,
            params,
            returns,
            guard: Guard::default(),
            long: false,
            pausable: false,
            cancellable: false,
            methods: false,
            commands: Vec::new(),
            metadata: Map::new(),
        }
    }
}
