//! A PCR thermocycler with a heated lid.

mod model;

use std::time::Duration;

use mhp::client::Builder;
use mhp::{Action, Control, Device, Fault, Job, Line, Schema, Setting, Signal};
use serde::{Deserialize, Serialize};

use crate::simulation::simulate;
use crate::{PackageFiles, Probe, Speed};
pub use model::Block;

/// A thermocycler for 96-well plates.
#[derive(Device, Default)]
#[device(class = "thermocycler", link = Line, sync = "ID?", link_config(ack = "OK", nak = "ERR"))]
#[device(estop = "OFF", stopped = (query = "POWER?", reply = "0"))]
pub struct Thermocycler {
    #[signal(unit = "degC", query = "BLOCK?")]
    block_temperature: Signal<f64>,
    #[signal(unit = "degC", query = "LID?")]
    lid_temperature: Signal<f64>,
    /// True while the lid is latched.
    #[signal(query = "CLOSED?")]
    lid_closed: Signal<bool>,
    /// True while the lid is below 60 degC.
    #[signal(read = |_, line| Ok(line.query::<f64>("LID?")? < 60.0))]
    lid_cool: Signal<bool>,
    /// The cycle that is running, from 1, or 0 between runs.
    #[signal(cell, initial = 0, max_age_s = forever)]
    cycle: Signal<u32>,
    /// The block ramps to it and stays there.
    #[setting(unit = "degC", min = 4, max = 105, command = "TARGET {}")]
    target_temperature: Setting<f64>,
    /// Heats the lid to 105 degC.
    #[setting(command = "HEATER {}")]
    lid_heater: Setting<bool>,
    /// Runs the steps in order, once for each cycle. A pause holds the block where it is heading.
    #[action(run = Self::run_protocol, long, pausable, cancellable, interlocks(lid_closed))]
    run_protocol: Action<Protocol, Cycled>,
    #[action(run = |_, line, _| move_lid(line, "OPEN"), approval = confirm)]
    open_lid: Action<(), Lid>,
    #[action(run = |_, line, _| move_lid(line, "CLOSE"))]
    close_lid: Action<(), Lid>,
    poll_interval: Duration,
}

/// A cycling program.
#[derive(Clone, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Protocol {
    /// The steps of one cycle.
    #[schema(min_len = 1, max_len = 256)]
    pub steps: Vec<Step>,
    /// How often to run them.
    #[schema(min = 1)]
    pub cycles: u32,
}

/// One temperature of a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Step {
    /// Where to take the block.
    #[schema(unit = "degC", min = 4, max = 105)]
    pub temp: f64,
    /// How long to stay, once it is there.
    #[schema(unit = "s", min = 0, max = 3600, default = 0)]
    pub hold_s: f64,
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Schema, Serialize, Deserialize)]
pub struct Cycled {
    /// How many cycles ran.
    pub cycles_completed: u32,
    /// The block goes on holding it.
    #[schema(unit = "degC")]
    pub final_block_temperature: f64,
}

/// Where the lid is after a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Schema, Serialize, Deserialize)]
pub struct Lid {
    /// True if it is latched.
    pub lid_closed: bool,
}

impl Thermocycler {
    /// Its own package.
    pub const PACKAGE: PackageFiles = crate::files::built_in!("thermocycler", "scripts/pcr.rhai");

    /// The driver with its package, over a simulated thermocycler that is closed and cool.
    pub fn simulated(speed: Speed) -> (Builder<Self>, Probe<Block>) {
        let driver = Self {
            poll_interval: speed.poll_interval(),
            ..Self::default()
        };
        simulate(driver, Self::PACKAGE, speed)
    }

    fn run_protocol(&self, line: Control<Line>, job: &Job, run: Protocol) -> Result<Cycled, Fault> {
        let cycled = self.run_cycles(line, job, &run);
        self.cycle.set(0);
        cycled
    }

    fn run_cycles(
        &self,
        mut line: Control<Line>,
        job: &Job,
        protocol: &Protocol,
    ) -> Result<Cycled, Fault> {
        let total = f64::from(protocol.cycles) * protocol.steps.len() as f64;
        let mut done = 0.0;
        for cycle in 1..=protocol.cycles {
            self.cycle.set(cycle);
            for Step { temp, hold_s } in &protocol.steps {
                job.checkpoint()?;
                line = line.command(format_args!("STEP {temp} {hold_s}")).run()?;
                while line.query("STEPPING?")? {
                    job.sleep(self.poll_interval)?;
                }
                self.block_temperature.set(line.query("BLOCK?")?);
                done += 1.0;
                job.progress_with(
                    done / total,
                    [("cycle", cycle.into()), ("temp", (*temp).into())],
                );
            }
        }
        Ok(Cycled {
            cycles_completed: protocol.cycles,
            final_block_temperature: line.query("BLOCK?")?,
        })
    }
}

fn move_lid(line: Control<Line>, command: &str) -> Result<Lid, Fault> {
    let lid_closed = line.command(command).run()?.query("CLOSED?")?;
    Ok(Lid { lid_closed })
}
