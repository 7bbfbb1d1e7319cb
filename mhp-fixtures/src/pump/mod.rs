//! A syringe pump.

mod model;

use std::time::Duration;

use mhp::client::Builder;
use mhp::{Action, Control, Device, Fault, Job, Line, Schema, Setting, Signal};
use serde::{Deserialize, Serialize};

use crate::simulation::simulate;
use crate::{PackageFiles, Probe, Speed};
pub use model::Syringe;

/// A syringe pump that doses one liquid.
#[derive(Device, Default)]
#[device(class = "pump", link = Line, sync = "VER?", link_config(ack = "OK", nak = "ERR"))]
#[device(estop = "STP", stopped = (query = "RUN?", reply = "0"))]
pub struct Pump {
    /// True while the syringe is clamped.
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    /// True while the motor turns.
    #[signal(query = "RUN?")]
    running: Signal<bool>,
    /// How many doses it has begun since it was switched on.
    #[signal(query = "CNT?")]
    doses: Signal<u32>,
    /// The volume of all of them, as far as each got.
    #[signal(unit = "mL", query = "TOT?")]
    delivered: Signal<f64>,
    /// It takes effect at once, in the middle of a dose too.
    #[setting(
        unit = "mL/min",
        min = 0.01,
        max = 20,
        during_job,
        command = "RAT {}",
        query = "RAT?"
    )]
    rate: Setting<f64>,
    /// Delivers one dose at the set rate.
    #[action(run = Self::dispense, long, cancellable, interlocks(clamped))]
    dispense: Action<Dose, Dispensed>,
    /// Flushes the tubing to waste.
    #[action(command = "PUR", approval = confirm)]
    purge: Action,
    poll_interval: Duration,
}

/// What to dispense.
#[derive(Clone, Copy, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Dose {
    /// How much to deliver.
    #[schema(unit = "mL", min = 0.001, max = 10)]
    pub volume: f64,
}

/// What was dispensed.
#[derive(Clone, Copy, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Dispensed {
    /// How much the pump says that it delivered.
    #[schema(unit = "mL")]
    pub volume: f64,
}

impl Pump {
    /// Its own package.
    pub const PACKAGE: PackageFiles = crate::files::built_in!("pump", "scripts/dose.rhai");

    /// The driver with its package, over a simulated pump that is clamped and at rest.
    pub fn simulated(speed: Speed) -> (Builder<Self>, Probe<Syringe>) {
        let driver = Self {
            poll_interval: speed.poll_interval(),
            ..Self::default()
        };
        simulate(driver, Self::PACKAGE, speed)
    }

    fn dispense(&self, line: Control<Line>, job: &Job, dose: Dose) -> Result<Dispensed, Fault> {
        let line = line.command(format_args!("RUN {}", dose.volume)).run()?;
        while line.query("RUN?")? {
            job.progress(line.query::<f64>("DIS?")? / dose.volume);
            job.sleep(self.poll_interval)?;
        }
        let volume = line.query("DIS?")?;
        Ok(Dispensed { volume })
    }
}
