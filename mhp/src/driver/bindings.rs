//! A driver's capabilities, each with the code that serves it.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{ActionSpec, Approval, Cell, Descriptor, Driver, Job};
use super::{Setting, SettingSpec, Signal, SignalSpec};
use crate::codec::json;
use crate::link::{Fault, Reader, Stopper};
use crate::request::Control;
use crate::shape::Shape;

type LinkOf<D> = <D as Driver>::Link;
type Served<T> = Result<T, Fault>;
type ReadFn<D> = Box<dyn Fn(&D, &Reader<LinkOf<D>>) -> Served<Value> + Send + Sync>;
type WriteFn<D> = Box<dyn Fn(&D, Control<LinkOf<D>>, &Value) -> Served<()> + Send + Sync>;
type ReadBackFn<D> = Box<dyn Fn(&Reader<LinkOf<D>>, &Value) -> Served<()> + Send + Sync>;
type RunFn<D> = Box<dyn Fn(&D, Control<LinkOf<D>>, &Job, &Value) -> Served<Value> + Send + Sync>;
type ValidateFn<D> = Box<dyn Fn(&D, &Value) -> Served<()> + Send + Sync>;
pub(super) type SendableFn<D> = Box<dyn Fn(&LinkOf<D>, &Value) -> Served<()> + Send + Sync>;
type StopFn<D, T> = Box<dyn Fn(&D, &Stopper<LinkOf<D>>) -> Served<T> + Send + Sync>;

/// A driver's capabilities, each with the code that serves it.
///
/// ```
/// use mhp::driver::{ActionSpec, Bindings, Commands, Observation, Query, SettingSpec, SignalSpec};
/// use mhp::{Device, Driver, Line, Schema};
///
/// struct Fan;
///
/// impl Driver for Fan {
///     type Link = Line;
///
///     fn bindings(&self) -> Bindings<Self> {
///         let mut fan = Bindings::new("fan");
///         fan.query_signal(SignalSpec::new("rpm", f64::shape()), Query::new("RPM?"));
///         let speed = SettingSpec::new("speed", u8::shape().max(100));
///         fan.command_setting(speed, Commands::new(["SPD {}"]));
///         let reverse = ActionSpec::new("reverse", <()>::shape(), <()>::shape());
///         fan.command_action(reverse, Commands::new(["REV"]));
///         let still = Observation::query(Query::new("RPM?").reply("0"));
///         fan.command_estop(Commands::new(["SPD 0"]), still);
///         fan
///     }
/// }
///
/// let instrument = mhp::link::Simulator::new(|line| (line == "RPM?").then(|| "900".into()));
/// let device = Device::builder(Fan).link(instrument).start()?;
/// assert_eq!(device.untyped().read_named("rpm")?, 900.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Bindings<D: Driver> {
    pub(super) descriptor: Descriptor,
    pub(super) link_defaults: Map<String, Value>,
    pub(super) signals: Vec<SignalHandlers<D>>,
    pub(super) settings: Vec<SettingHandlers<D>>,
    pub(super) actions: Vec<ActionHandlers<D>>,
    pub(super) stop: Option<(StopFn<D, ()>, Observation<D>)>,
    /// What is wrong with the declaration. It fails the start.
    pub(super) problems: Vec<String>,
}

opaque_debug!(Bindings<D: Driver>);

pub(super) struct SignalHandlers<D: Driver> {
    /// Without one, the cell serves it.
    pub(super) read: Option<ReadFn<D>>,
    pub(super) cell: Arc<Cell>,
}

pub(super) struct SettingHandlers<D: Driver> {
    /// Without one, the cell is all there is to write.
    pub(super) write: Option<WriteFn<D>>,
    pub(super) read_back: Option<ReadBackFn<D>>,
    pub(super) validate: Option<ValidateFn<D>>,
    /// Whether the link would send the commands that a value fills in.
    pub(super) sendable: Option<SendableFn<D>>,
    pub(super) cell: Option<Arc<Cell>>,
}

impl<D: Driver> SettingHandlers<D> {
    pub(super) fn hold(&self, value: &Value) {
        if let Some(cell) = &self.cell {
            cell.overwrite(value.clone());
        }
    }
}

pub(super) struct ActionHandlers<D: Driver> {
    pub(super) run: RunFn<D>,
    pub(super) sendable: Option<SendableFn<D>>,
    pub(super) validate: Option<ValidateFn<D>>,
}

/// How a driver tells that its instrument has stopped.
///
/// [`Bindings`] has an example.
#[must_use]
pub struct Observation<D: Driver> {
    pub(super) read: Option<StopFn<D, bool>>,
    pub(super) patience: Duration,
    /// What is wrong with its reply pattern.
    pub(super) problem: Option<String>,
}

opaque_debug!(Observation<D: Driver>);

/// The signal that was just bound, for further say.
pub struct SignalBinding<'a, D: Driver>(&'a mut Bindings<D>, usize);

opaque_debug!(SignalBinding<'a, D: Driver>);

/// The setting that was just bound, for further say.
pub struct SettingBinding<'a, D: Driver>(pub(super) &'a mut Bindings<D>, pub(super) usize);

opaque_debug!(SettingBinding<'a, D: Driver>);

/// The action that was just bound, for further say.
pub struct ActionBinding<'a, D: Driver>(pub(super) &'a mut ActionHandlers<D>);

opaque_debug!(ActionBinding<'a, D: Driver>);

impl<D: Driver> Observation<D> {
    /// By asking it. An answer counts only if `read` made an exchange on the link.
    pub fn by(
        read: impl Fn(&D, &Stopper<D::Link>) -> Served<bool> + Send + Sync + 'static,
    ) -> Self {
        Self {
            read: Some(Box::new(read)),
            patience: Duration::from_secs(1),
            problem: None,
        }
    }

    /// It cannot: a stop never answers `stopped: true`, and a reset takes a person's word.
    pub fn unobservable() -> Self {
        Self {
            read: None,
            patience: Duration::ZERO,
            problem: None,
        }
    }

    /// Keeps asking for this long, in place of one second, while the instrument winds down.
    pub fn within(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }
}

impl<D: Driver> Bindings<D> {
    /// A device of this class, with no capabilities yet.
    pub fn new(class: &str) -> Self {
        Self {
            descriptor: Descriptor {
                id: class.into(),
                class: class.into(),
                ..Descriptor::default()
            },
            link_defaults: Map::new(),
            signals: Vec::new(),
            settings: Vec::new(),
            actions: Vec::new(),
            stop: None,
            problems: Vec::new(),
        }
    }

    /// For the make, model, notes, risk and watchdog. Add capabilities by the other methods.
    pub fn descriptor(&mut self) -> &mut Descriptor {
        &mut self.descriptor
    }

    /// Sets a key of the link's config, such as `sync`.
    pub fn link_default(&mut self, key: &str, value: impl Into<Value>) {
        self.link_defaults.insert(key.into(), value.into());
    }

    /// A signal that a handler reads.
    pub fn signal<T: Serialize>(
        &mut self,
        spec: SignalSpec,
        read: impl Fn(&D, &Reader<D::Link>) -> Served<T> + Send + Sync + 'static,
    ) -> SignalBinding<'_, D> {
        let read =
            move |driver: &D, link: &Reader<D::Link>| Ok(json::to_value(&read(driver, link)?)?);
        self.add_signal(spec, Some(Box::new(read)))
    }

    /// A signal that serves the value last [set](Signal::set) in `field`.
    pub fn cell_signal<T>(&mut self, spec: SignalSpec, field: &Signal<T>) -> SignalBinding<'_, D> {
        self.add_signal(spec, None).keep_in(field)
    }

    /// A setting that a handler writes.
    pub fn setting<T: for<'de> Deserialize<'de>>(
        &mut self,
        spec: SettingSpec,
        write: impl Fn(&D, Control<D::Link>, T) -> Served<()> + Send + Sync + 'static,
    ) -> SettingBinding<'_, D> {
        let write =
            move |driver: &D, link, value: &Value| write(driver, link, T::deserialize(value)?);
        self.add_setting(spec, Some(Box::new(write)))
    }

    /// A setting that is only kept in `field`, for handlers to [get](Setting::get).
    pub fn cell_setting<T>(
        &mut self,
        spec: SettingSpec,
        field: &Setting<T>,
    ) -> SettingBinding<'_, D> {
        self.add_setting(spec, None).keep_in(field)
    }

    /// An action that a handler runs.
    pub fn action<I: for<'de> Deserialize<'de>, O: Serialize>(
        &mut self,
        spec: ActionSpec,
        run: impl Fn(&D, Control<D::Link>, &Job, I) -> Served<O> + Send + Sync + 'static,
    ) -> ActionBinding<'_, D> {
        let run = move |driver: &D, link, job: &Job, params: &Value| {
            Ok(json::to_value(&run(
                driver,
                link,
                job,
                I::deserialize(params)?,
            )?)?)
        };
        self.add_action(spec, Box::new(run))
    }

    /// An action that has no code, and is listed only so that agents know why it is off limits.
    pub fn forbidden_action(&mut self, mut spec: ActionSpec) -> ActionBinding<'_, D> {
        spec.guard.approval = Approval::Forbid;
        let run = |_: &D, _, _: &Job, _: &Value| Err(Fault::new("this action is forbidden"));
        self.add_action(spec, Box::new(run))
    }

    /// The stop. It must be safe to repeat, and to run while any handler is blocked.
    pub fn estop(
        &mut self,
        stop: impl Fn(&D, &Stopper<D::Link>) -> Served<()> + Send + Sync + 'static,
        stopped: Observation<D>,
    ) {
        self.descriptor.safety.estop = true;
        self.accept("stopped", stopped.problem.clone().map_or(Ok(()), Err));
        self.stop = Some((Box::new(stop), stopped));
    }

    /// The value, or else `None` with the problem recorded.
    pub(super) fn accept<T>(&mut self, name: &str, checked: Result<T, String>) -> Option<T> {
        checked
            .map_err(|why| self.problems.push(format!("`{name}`: {why}")))
            .ok()
    }

    pub(super) fn add_signal(
        &mut self,
        spec: SignalSpec,
        read: Option<ReadFn<D>>,
    ) -> SignalBinding<'_, D> {
        let (index, cell) = (self.signals.len(), Arc::default());
        self.descriptor.signals.push(spec);
        self.signals.push(SignalHandlers { read, cell });
        SignalBinding(self, index)
    }

    pub(super) fn add_setting(
        &mut self,
        spec: SettingSpec,
        write: Option<WriteFn<D>>,
    ) -> SettingBinding<'_, D> {
        let index = self.settings.len();
        self.descriptor.settings.push(spec);
        self.settings.push(SettingHandlers {
            write,
            read_back: None,
            validate: None,
            sendable: None,
            cell: None,
        });
        SettingBinding(self, index)
    }

    pub(super) fn add_action(&mut self, spec: ActionSpec, run: RunFn<D>) -> ActionBinding<'_, D> {
        self.descriptor.actions.push(spec);
        ActionBinding(self.actions.push_mut(ActionHandlers {
            run,
            sendable: None,
            validate: None,
        }))
    }
}

impl<D: Driver> SignalBinding<'_, D> {
    /// Keeps its polled readings in `field`.
    pub fn keep_in<T>(self, field: &Signal<T>) -> Self {
        self.0.signals[self.1].cell = field.0.clone();
        self
    }

    /// Stores `value` in the field that keeps it, unless that already holds one.
    pub fn initial(self, value: impl Serialize) -> Self {
        let (spec, cell) = (
            &self.0.descriptor.signals[self.1],
            &self.0.signals[self.1].cell,
        );
        let (name, seeded) = (spec.name.clone(), seed(cell, &spec.shape, &value));
        self.0.accept(&name, seeded);
        self
    }
}

impl<D: Driver> SettingBinding<'_, D> {
    /// Keeps each value that is written in `field`.
    pub fn keep_in<T>(self, field: &Setting<T>) -> Self {
        self.0.settings[self.1].cell = Some(field.0.clone());
        self
    }

    /// Stores `value` in the field that keeps it, unless that already holds one. Nothing is sent.
    pub fn initial(self, value: impl Serialize) -> Self {
        let spec = &self.0.descriptor.settings[self.1];
        let seeded = match &self.0.settings[self.1].cell {
            Some(cell) => seed(cell, &spec.shape, &value),
            None => Err("no field keeps its initial value; call `keep_in` first".into()),
        };
        self.0.accept(&spec.name.clone(), seeded);
        self
    }

    /// Checks each value that its shape allows, for dry runs too. It must have no side effects.
    pub fn validate<T: for<'de> Deserialize<'de>>(
        self,
        check: impl Fn(&D, &T) -> Served<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.settings[self.1].validate = Some(validator(check));
        self
    }
}

impl<D: Driver> ActionBinding<'_, D> {
    /// Checks each whole request, for dry runs and saved methods too. It must have no side effects.
    pub fn validate<I: for<'de> Deserialize<'de>>(
        self,
        check: impl Fn(&D, &I) -> Served<()> + Send + Sync + 'static,
    ) -> Self {
        self.0.validate = Some(validator(check));
        self
    }
}

fn seed(cell: &Cell, shape: &Shape, value: &impl Serialize) -> Result<(), String> {
    let mut value = json::to_value(value).map_err(|error| error.to_string())?;
    match shape.resolve("initial", &mut value) {
        Err(violation) if !violation.awaits_operator() => return Err(violation.to_string()),
        _ if cell.load().is_none() => cell.store(Ok(value)),
        _ => {}
    }
    Ok(())
}

fn validator<D, T: DeserializeOwned>(
    check: impl Fn(&D, &T) -> Served<()> + Send + Sync + 'static,
) -> ValidateFn<D> {
    Box::new(move |driver, value| check(driver, &T::deserialize(value).map_err(Fault::invalid)?))
}
