//! The checks that every driver should pass.

mod checks;
pub(super) mod inputs;
mod report;
mod trial;
mod watch;

use std::error::Error;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::client::{Builder, Device};
use crate::driver::Driver;
pub use report::Report;

type Preparation<'a, D> = Box<dyn Fn(&Device<D>) -> Result<(), Box<dyn Error>> + 'a>;

/// Runs the whole [`Conformance`] suite, and panics if the driver fails any of it.
///
/// ```
/// use mhp::testing::{Transcript, conformance};
/// use mhp::{Device, Line, Setting};
///
/// #[derive(Device, Default)]
/// #[device(class = "fan", link = Line, sync = "VER?", estop = "SPD 0", stopped = unobservable)]
/// struct Fan {
///     #[setting(max = 100, command = "SPD {}")]
///     speed: Setting<u8>,
/// }
///
/// let fan = || Transcript::new().whenever("VER?", "FAN 1").allow_any("SPD ");
/// conformance(|| Device::builder(Fan::default()).link(fan()));
/// ```
#[track_caller]
pub fn conformance<D: Driver>(build: impl Fn() -> Builder<D>) {
    Conformance::new(build).assert();
}

/// The conformance suite, for a driver that needs more said than [`conformance`] takes.
///
/// It reads every signal. Then, for each setting and action, it tries the examples, values at and
/// past each bound, malformed inputs, dry runs, a lost reply to each effect and a stop after each.
/// It gives every approval, and plays the operator.
///
/// ```
/// use mhp::testing::Conformance;
/// use mhp_fixtures::pump::{Dose, Pump};
///
/// Conformance::new(|| Pump::simulated(Default::default()).0)
///     .example("dispense", Dose { volume: 0.1 })
///     .skip("purge")
///     .assert();
/// ```
#[must_use = "nothing runs until `assert` or `report`"]
pub struct Conformance<'a, D: Driver> {
    build: Box<dyn Fn() -> Builder<D> + 'a>,
    examples: Vec<(String, Value)>,
    preparations: Vec<(String, Preparation<'a, D>)>,
    skipped: Vec<String>,
    patience: Duration,
}

opaque_debug!(Conformance<'a, D: Driver>);

impl<'a, D: Driver> Conformance<'a, D> {
    /// `build` is called for each trial, and gives the driver over a fresh simulator or transcript.
    pub fn new(build: impl Fn() -> Builder<D> + 'a) -> Self {
        Self {
            build: Box::new(build),
            examples: Vec::new(),
            preparations: Vec::new(),
            skipped: Vec::new(),
            patience: Duration::from_secs(10),
        }
    }

    /// Adds an input that the setting or action must take. The first example, here or else in the
    /// package, is the one that the other trials vary. Without any, the suite makes one up.
    #[track_caller]
    pub fn example(mut self, capability: &str, input: impl Serialize) -> Self {
        let input = crate::codec::json::to_value(&input).expect("an example is JSON");
        self.examples.push((capability.into(), input));
        self
    }

    /// Readies the device before each trial of one capability, as by closing a lid.
    pub fn before(
        mut self,
        capability: &str,
        prepare: impl Fn(&Device<D>) -> Result<(), Box<dyn Error>> + 'a,
    ) -> Self {
        (self.preparations).push((capability.into(), Box::new(prepare)));
        self
    }

    /// Leaves a capability out. The report lists it as a gap.
    pub fn skip(mut self, capability: &str) -> Self {
        self.skipped.push(capability.into());
        self
    }

    /// Takes a short action, a stop or a stopped handler to hang after this long, in place of ten
    /// seconds.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Runs the suite, and says what it found.
    pub fn report(self) -> Report {
        checks::run(&self)
    }

    /// Runs the suite and prints its report. Panics if there is any failure.
    #[track_caller]
    pub fn assert(self) -> Report {
        let report = self.report();
        assert!(report.failures.is_empty(), "{report}");
        println!("{report}");
        report
    }
}
