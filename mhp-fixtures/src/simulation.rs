//! What the simulated instruments share: a fast clock, a line protocol and a probe.
//!
//! No thread runs. A model catches up with the clock whenever it is spoken to or looked at.

use std::str::{FromStr, SplitWhitespace};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mhp::client::Builder;
use mhp::link::Simulator;
use mhp::{Device, Driver, Line};
use parking_lot::Mutex;

use crate::PackageFiles;

/// How many simulated seconds pass in a real one. The default is 1,000.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed(f64);

impl Speed {
    /// The speed of a real instrument, at which a long job outlasts a test.
    pub const REAL_TIME: Self = Self(1.0);

    /// Gives `None` unless `factor` is from 0.001 to a billion.
    pub fn new(factor: f64) -> Option<Self> {
        (1e-3..=1e9).contains(&factor).then_some(Self(factor))
    }

    /// How long a driver waits between two looks at a running instrument.
    pub(crate) fn poll_interval(self) -> Duration {
        Duration::from_secs_f64((1.0 / self.0).clamp(1e-4, 0.05))
    }
}

impl Default for Speed {
    fn default() -> Self {
        Self(1000.0)
    }
}

impl FromStr for Speed {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        (text.parse().ok().and_then(Self::new))
            .ok_or("give the simulated seconds in a real one, from 0.001 to 1e9")
    }
}

/// The physics and the firmware of one instrument.
pub trait Model: Clone + Default + Send + 'static {
    /// Lets simulated time pass.
    fn advance(&mut self, seconds: f64);

    /// Answers a query, whose name ends in `?`.
    fn answer(&self, query: &str, words: Words<'_>) -> Result<String, Refusal>;

    /// Carries out a command, or refuses it and changes nothing.
    fn obey(&mut self, command: &str, words: Words<'_>) -> Result<(), Refusal>;
}

/// Why an instrument said `ERR`.
pub type Refusal = &'static str;

/// What follows the first word of a line.
pub struct Words<'a>(pub(crate) SplitWhitespace<'a>);

impl Words<'_> {
    pub(crate) fn parse<T: FromStr>(&mut self) -> Result<T, Refusal> {
        let word = self.0.next().ok_or("an argument is missing")?;
        word.parse().map_err(|_| "an argument is malformed")
    }
}

/// A view of a simulated instrument that goes round its driver. Clones show the same instrument.
#[derive(Clone, Debug)]
pub struct Probe<M>(Arc<Mutex<Clocked<M>>>);

#[derive(Debug)]
struct Clocked<M> {
    model: M,
    speed: Speed,
    caught_up: Instant,
}

impl<M: Model> Probe<M> {
    /// The instrument as it is now.
    pub fn look(&self) -> M {
        self.change(|model| model.clone())
    }

    /// Does something to the instrument by hand, such as opening its clamp.
    pub fn change<T>(&self, change: impl FnOnce(&mut M) -> T) -> T {
        let mut clocked = self.0.lock();
        let now = Instant::now();
        let seconds = (now - clocked.caught_up).as_secs_f64() * clocked.speed.0;
        clocked.caught_up = now;
        clocked.model.advance(seconds);
        change(&mut clocked.model)
    }

    /// The instrument's port. Every line gets one reply: an answer, `OK` or `ERR` with the reason.
    fn port(&self) -> Simulator {
        let probe = self.clone();
        Simulator::new(move |line| {
            let mut words = line.split_whitespace();
            let name = words.next()?;
            let reply = probe.change(|model| match name.ends_with('?') {
                true => model.answer(name, Words(words)),
                false => model.obey(name, Words(words)).map(|()| "OK".to_owned()),
            });
            Some(reply.unwrap_or_else(|why| format!("ERR {why}")))
        })
    }
}

/// Puts a new instrument under `driver`.
pub(crate) fn simulate<D: Driver<Link = Line>, M: Model>(
    driver: D,
    package: PackageFiles,
    speed: Speed,
) -> (Builder<D>, Probe<M>) {
    let probe = Probe(Arc::new(Mutex::new(Clocked {
        model: M::default(),
        speed,
        caught_up: Instant::now(),
    })));
    let builder = Device::builder(driver).link(probe.port());
    (builder.package(package.embedded()), probe)
}

/// Moves `value` towards `goal`, by `step` at most.
pub(crate) fn approach(value: f64, goal: f64, step: f64) -> f64 {
    goal.clamp(value - step, value + step)
}

pub(crate) fn flag(is_set: bool) -> String {
    u8::from(is_set).to_string()
}

pub(crate) fn fixed(value: f64, decimals: usize) -> String {
    format!("{value:.decimals$}")
}
