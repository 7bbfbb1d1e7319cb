//! A gas chromatograph, whose peaks respond to the oven program and the carrier flow.

mod analysis;
mod column;
mod model;

use std::time::Duration;

use mhp::client::Builder;
use mhp::{Action, Control, Device, Fault, Job, Line, Schema, Setting, Signal};
use serde::{Deserialize, Serialize};

use crate::simulation::simulate;
use crate::{PackageFiles, Probe, Speed};
pub use analysis::{Analysis, Peak, Resolution};
pub use model::Chromatograph;

const LONGEST_PROGRAM_S: f64 = 3600.0;

/// A gas chromatograph with a flame ionisation detector.
#[derive(Device, Default)]
#[device(class = "gc", link = Line, sync = "ID?", link_config(ack = "OK", nak = "ERR"))]
#[device(estop = "ABORT", stopped = (query = "RUNNING?", reply = "0"))]
pub struct Gc {
    #[signal(unit = "degC", query = "OVEN?")]
    oven_temperature: Signal<f64>,
    #[signal(unit = "mL/min", query = "FLOW?")]
    carrier_flow: Signal<f64>,
    #[signal(unit = "kPa", query = "PRESSURE?")]
    column_pressure: Signal<f64>,
    /// True while the detector's flame burns.
    #[signal(query = "FLAME?")]
    detector_ready: Signal<bool>,
    /// How many injections it has made since it was switched on.
    #[signal(query = "INJECTIONS?")]
    injections_today: Signal<u32>,
    /// The latest run's result without its chromatogram, or null before the first.
    #[signal(cell, max_age_s = forever)]
    last_result: Signal<Option<Analysis>>,
    /// The flow of a run that does not give its own.
    #[setting(unit = "mL/min", min = 0.5, max = 5, command = "FLOW {}")]
    carrier_flow_setpoint: Setting<f64>,
    #[setting(unit = "degC", min = 50, max = 350, command = "INLET {}")]
    inlet_temperature: Setting<f64>,
    #[setting(unit = "degC", min = 100, max = 350, command = "DETECTOR {}")]
    detector_temperature: Setting<f64>,
    /// Injects once and runs the oven program, whose last step lasts until every compound is out.
    #[action(run = Self::run_method, validate = Self::check_length, interlocks(detector_ready))]
    #[action(long, cancellable, methods)]
    run_method: Action<Injection, Analysis>,
    /// Cleans the column at 300 degC for half an hour.
    #[action(run = Self::bakeout, long, approval = confirm, interlocks(detector_ready))]
    bakeout: Action<(), Baked>,
    poll_interval: Duration,
}

/// The parameters of one run, as a method keeps them.
#[derive(Clone, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Injection {
    /// Ramps and holds, of an hour at most in all.
    #[schema(min_len = 1, max_len = 32)]
    pub oven_program: Vec<OvenStep>,
    /// More than 2 uL overloads the column, which broadens the peaks.
    #[schema(unit = "uL", min = 0.1, max = 5)]
    pub injection_volume_ul: f64,
    /// The flow for this run alone. A lower one separates better, and takes longer.
    #[schema(unit = "mL/min", min = 0.5, max = 5)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carrier_flow_ml_min: Option<f64>,
    /// What is in the vial.
    #[schema(max_len = 256)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<String>,
}

/// One step of an oven program. The first has no ramp: the oven starts there.
#[derive(Clone, Copy, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct OvenStep {
    /// Where to take the oven.
    #[schema(unit = "degC", min = 40, max = 320)]
    pub temp: f64,
    /// How fast.
    #[schema(unit = "degC/min", min = 1, max = 50, default = 20)]
    pub ramp_c_min: f64,
    /// How long to stay.
    #[schema(unit = "s", min = 0, max = 3600, default = 0)]
    pub hold_s: f64,
}

/// How a bakeout ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Schema, Serialize, Deserialize)]
pub struct Baked {
    /// True, since it ran to its end.
    pub baked: bool,
}

impl Gc {
    /// Its own package. To save methods, [`unpack`](PackageFiles::unpack) it and give that to the
    /// builder.
    pub const PACKAGE: PackageFiles = crate::files::built_in!("gc", "scripts/screen.rhai");

    /// The driver with its package, over a simulated chromatograph that is ready to inject.
    pub fn simulated(speed: Speed) -> (Builder<Self>, Probe<Chromatograph>) {
        let driver = Self {
            poll_interval: speed.poll_interval(),
            ..Self::default()
        };
        driver.last_result.set(None);
        simulate(driver, Self::PACKAGE, speed)
    }

    fn check_length(&self, injection: &Injection) -> Result<(), Fault> {
        match column::Program::new(&injection.oven_program).seconds() {
            ..=LONGEST_PROGRAM_S => Ok(()),
            seconds => Err(Fault::limit(format_args!(
                "the oven program lasts {seconds:.0} s, and may last {LONGEST_PROGRAM_S} s; \
                 shorten a hold or steepen a ramp"
            ))),
        }
    }

    fn run_method(
        &self,
        line: Control<Line>,
        job: &Job,
        run: Injection,
    ) -> Result<Analysis, Fault> {
        let flow = (run.carrier_flow_ml_min).map_or_else(|| line.query("FLOW?"), Ok)?;
        let line = line.command(inject_command(&run, flow)).run()?;
        self.follow(&line, job)?;
        let analysis = Analysis::fetch(&line, flow, run.injection_volume_ul)?;
        self.injections_today.set(analysis.injection);
        self.last_result.set(Some(Analysis {
            chromatogram: Vec::new(),
            ..analysis.clone()
        }));
        Ok(analysis)
    }

    fn bakeout(&self, line: Control<Line>, job: &Job) -> Result<Baked, Fault> {
        self.follow(&line.command("BAKE").run()?, job)?;
        Ok(Baked { baked: true })
    }

    /// Waits for the oven program's end, and reports at each tenth of it.
    fn follow(&self, line: &Control<Line>, job: &Job) -> Result<(), Fault> {
        let mut reported = 0.0;
        while line.query("RUNNING?")? {
            let done = line.query("DONE?")?;
            if done >= reported + 0.1 {
                reported = done;
                self.oven_temperature.set(line.query("OVEN?")?);
                job.progress(done);
            }
            job.sleep(self.poll_interval)?;
        }
        Ok(())
    }
}

/// The whole run is one command, so that it lands whole or not at all.
fn inject_command(run: &Injection, flow: f64) -> String {
    let steps = (run.oven_program.iter())
        .map(|step| format!(" {} {} {}", step.temp, step.ramp_c_min, step.hold_s));
    let label = run.sample.as_deref().unwrap_or_default();
    format!(
        "INJECT {} {flow} {}{} {}",
        run.injection_volume_ul,
        run.oven_program.len(),
        steps.collect::<String>(),
        label.replace(|c: char| !c.is_ascii_alphanumeric(), " "),
    )
}
