//! A running device: the gate, its jobs, its lease and its stop.
//!
//! One mutex guards all of [`State`]. It is never held across a driver's code, the link or the
//! disk, so a stop can always take it.

mod approvals;
mod artifacts;
mod commands;
mod events;
mod finite;
mod gate;
mod jobs;
mod lease;
mod lender;
mod marker;
mod order;
mod params;
mod pool;
mod query;
mod receipts;
mod rehearsals;
mod reset;
mod restart;
mod run;
mod signals;
mod state;
mod stop;
mod submit;
mod timer;
mod window;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Arc, Weak};
use std::time::Duration;

use foldhash::HashMap;

use crate::codec::{did_you_mean, json};
use crate::driver::{Instrument, Risk};
use crate::link::{Fault, Loan, Tap};
use crate::methods::Store;
use crate::package::Bound;
use crate::record::{Error, ErrorKind};
use crate::sync::atomic::{AtomicU64, Ordering};
use crate::sync::{Condvar, Instant, Mutex, MutexGuard};
use marker::Marker;
use state::State;

pub use artifacts::ArtifactLimits;
pub(crate) use commands::Standing;
pub use events::Events;
pub(crate) use events::Sink;
pub(crate) use order::{Consent, Order, Origin, Session, Stamp};
pub(crate) use params::Params;
pub(crate) use pool::Pool;
pub(crate) use query::Told;
pub(crate) use stop::Halt;
pub(crate) use submit::{Answer, Loose, Pace};

/// How a device is run.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// The folder of its marker and lock.
    pub(crate) state: Option<PathBuf>,
    /// No real instrument is behind it, whatever its link says.
    pub(crate) simulated: bool,
    pub(crate) approval_ttl: Duration,
    pub(crate) artifacts: ArtifactLimits,
    /// The conformance suite is watching, so no real instrument may be behind it.
    pub(crate) tap: Option<Arc<dyn Tap>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            state: None,
            simulated: false,
            approval_ttl: Duration::from_secs(300),
            artifacts: ArtifactLimits::default(),
            tap: None,
        }
    }
}

pub(crate) struct Runtime {
    pub(crate) bound: Bound,
    instrument: Box<dyn Instrument>,
    id: Arc<str>,
    signals: Names,
    settings: Names,
    actions: Names,
    /// Drawn at each start, so that no id is issued twice.
    boot: u64,
    options: Options,
    methods: Store,
    marker: Option<Marker>,
    pool: Pool,
    arrivals: AtomicU64,
    state: Mutex<State>,
    /// Anything that a request or a job waits for has changed.
    changed: Condvar,
    /// A deadline of the timers has come closer.
    alarm: Condvar,
    me: Weak<Self>,
}

/// The capabilities of one kind, by name.
struct Names {
    kind: &'static str,
    all: Vec<Arc<str>>,
    index: HashMap<Arc<str>, usize>,
}

impl Names {
    fn new<'a>(kind: &'static str, names: impl Iterator<Item = &'a String>) -> Self {
        let all: Vec<Arc<str>> = names.map(|name| name.as_str().into()).collect();
        let index = all.iter().cloned().zip(0..).collect();
        Self { kind, all, index }
    }

    fn find(&self, name: &str) -> Result<usize, Error> {
        self.index.get(name).copied().ok_or_else(|| {
            let hint = did_you_mean(name, self.all.iter().map(|name| &**name));
            let message = format!("no {} `{}`; {hint}", self.kind, json::excerpt(name));
            Error::new(ErrorKind::UnknownName, message)
        })
    }
}

impl Runtime {
    /// Starts the device. If it did not end cleanly, it is latched and stopped first.
    pub(crate) fn start(
        bound: Bound,
        instrument: Box<dyn Instrument>,
        mut options: Options,
    ) -> Result<Arc<Self>, String> {
        options.artifacts.check()?;
        options.simulated |= instrument.is_simulated();
        if !options.simulated {
            if options.tap.is_some() {
                return Err(
                    "the suite runs everything at its limits, so never on an instrument; \
                     give `.link(..)` a simulator or a transcript, or say `.simulated()`"
                        .into(),
                );
            }
            require_review(&bound)?;
            if options.state.is_none() {
                options.state = Some(crate::os::home()?.join("devices"));
            }
        }
        let device = &bound.descriptor;
        let marker = (options.state.as_deref()).map(|folder| Marker::lock(folder, &device.id));
        let marker = marker.transpose()?;
        let method_driven = device.actions.iter().filter(|action| action.methods);
        let method_driven = method_driven.map(|action| action.name.clone()).collect();
        let runtime = Arc::new_cyclic(|me| Self {
            id: bound.descriptor.id.as_str().into(),
            signals: Names::new("signal", bound.descriptor.signals.iter().map(|it| &it.name)),
            settings: Names::new(
                "setting",
                bound.descriptor.settings.iter().map(|it| &it.name),
            ),
            actions: Names::new("action", bound.descriptor.actions.iter().map(|it| &it.name)),
            methods: Store::new(bound.dir().map(|dir| dir.join("methods")), method_driven),
            boot: RandomState::new().hash_one(std::process::id()),
            bound,
            instrument,
            options,
            marker,
            pool: Pool::default(),
            arrivals: AtomicU64::new(1),
            state: Mutex::default(),
            changed: Condvar::new(),
            alarm: Condvar::new(),
            me: me.clone(),
        });
        runtime.announce_cells();
        runtime.recover();
        runtime.start_timers().map_err(|error| {
            runtime.close();
            format!("cannot start the device's timers: {error}")
        })?;
        Ok(runtime)
    }

    /// Marks a request's place among stops and resets. Take it as soon as the request is read.
    pub(crate) fn stamp(&self) -> Stamp {
        Stamp(self.arrivals.fetch_add(1, Ordering::SeqCst))
    }

    fn arc(&self) -> Arc<Self> {
        self.me.upgrade().expect("a borrowed runtime is alive")
    }

    /// The link, for reads and for the stop.
    fn loan(&self) -> Loan {
        Loan {
            lender: self.arc(),
            run: None,
            rehearsal: None,
            due: None,
            tap: self.options.tap.clone(),
        }
    }

    /// What the driver's `stopped` says now. It proves nothing.
    pub(crate) fn reads_as_stopped(&self, patience: Duration) -> Result<bool, Fault> {
        let due = Instant::now().checked_add(patience);
        self.instrument.observe(self.stop_loan(due))
    }

    /// Waits until `is_done`, and says whether that came within `patience`.
    fn wait(
        &self,
        state: &mut MutexGuard<'_, State>,
        patience: Option<Duration>,
        is_done: impl Fn(&State) -> bool,
    ) -> bool {
        if is_done(state) {
            return true;
        }
        let deadline = patience.and_then(|patience| Instant::now().checked_add(patience));
        while !is_done(state) {
            match deadline {
                Some(deadline) if self.changed.wait_until(state, deadline).timed_out() => {
                    return is_done(state);
                }
                Some(_) => {}
                None => self.changed.wait(state),
            }
        }
        true
    }
}

fn require_review(bound: &Bound) -> Result<(), String> {
    let device = &bound.descriptor;
    let settings = device.settings.iter().map(|it| it.guard.risk);
    let actions = device.actions.iter().map(|it| it.guard.risk);
    let risk = settings.chain(actions).fold(device.risk, Risk::max);
    if risk < Risk::R2 || bound.is_reviewed() {
        return Ok(());
    }
    Err(format!(
        "a real device of risk {risk:?} starts only once it is reviewed; \
         add `reviewed_by` to the frontmatter of its package's DEVICE.md"
    ))
}
