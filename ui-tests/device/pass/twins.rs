//! The cases of `fail/`, each with its fix applied.
#![deny(warnings)]

use std::marker::PhantomData;
use std::time::Duration;

use mhp::link::Sdk;
use mhp::{Action, Control, Device, Driver, Fault, Job, Line, Reader, Schema};
use mhp::{Setting, Signal, Stopper, Vendor};
use serde::{Deserialize, Serialize};

#[derive(Device, Default)]
#[device(class = "pump", link = Line, sync = "VER?", estop = "STP", stopped = Self::idle)]
struct Pump {
    /// True while the syringe is clamped.
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    #[setting(unit = "mL/min", min = 0.01, max = 20, during_job, command = "RAT {}", query = "RAT?")]
    rate: Setting<f64>,
    #[action(run = Self::dispense, long, cancellable, interlocks(clamped))]
    dispense: Action<Dose, Dispensed>,
    #[action(command = "PUR", approval = confirm)]
    purge: Action,
}

#[derive(Schema, Serialize, Deserialize)]
struct Dose {
    #[schema(unit = "mL", min = 0.001, max = 10)]
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Dispensed {
    volume: f64,
}

impl Pump {
    fn dispense(&self, line: Control<Line>, job: &Job, dose: Dose) -> Result<Dispensed, Fault> {
        let line = line.command(format_args!("VOL {}", dose.volume)).run()?;
        let line = line.command("RUN").run()?;
        while !line.query::<bool>("IDL?")? {
            job.sleep(Duration::from_millis(50))?;
        }
        Ok(Dispensed { volume: line.query("DIS?")? })
    }

    fn idle(&self, line: &Stopper<Line>) -> Result<bool, Fault> {
        line.query("IDL?")
    }
}

#[derive(Device, Default)]
#[device(class = "power_supply", id = "psu-1", make = "Acme", model = "P2", risk = R1)]
#[device(link = mhp::Line<mhp::link::Plain>, sync = "*IDN?", sync_reply = "ACME")]
#[device(link_config(timeout = 0.5, ack = "OK"), watchdog_s = 10, watchdog_action = release)]
#[device(estop = ["OUT1 0", "OUT2 0"], stopped = (query = "OUT?", reply = "0,0"), stopped_within_s = 2)]
struct Supply {
    #[signal(name = "volts_ch{n}", query = "V{n}?", reply = "V{n} {}", timeout_s = 1)]
    measured: [Signal<Option<f64>>; 2],
    #[setting(name = "volts_ch{n}", command = ["SEL {n}", "V {:.2}"], min = 0, max = 30, initial = 0)]
    #[setting(interlocks("cool_ch{n}", door), validate = Self::check_volts)]
    volts: [Setting<f64>; 2],
    #[signal(name = "cool_ch{n}", read = Self::cool, poll_s = 1, max_age_s = 3)]
    cool: [Signal<bool>; 2],
    #[setting(name = "amps_ch{n}", write = Self::amps, query = "I{n}?", operator_required)]
    amps: [Setting<f64>; 2],
    #[signal(cell, max_age_s = forever, initial = None)]
    door: Signal<Option<bool>>,
    #[signal(query = "ERR?", consumes)]
    error: Signal<String>,
    #[setting(cell, initial = "bench", one_of("bench", "rack"))]
    r#type: Setting<String>,
    #[action(run = Self::ramp, validate = |_| Ok(()), long, pausable, concurrent, risk = R3)]
    ramp: Action,
    #[action(command = "PULSE {volume}", reply = "DONE {}", methods, interlocks(cool))]
    pulse: Action<Dose, u32>,
    #[action(approval = forbid)]
    calibrate: Action,
    #[setting(approval = forbid)]
    mains: Setting<u8>,
    ceiling: f64,
}

impl Supply {
    fn check_volts(&self, _channel: usize, volts: &f64) -> Result<(), Fault> {
        (*volts <= self.ceiling).then_some(()).ok_or_else(|| Fault::limit("above the ceiling"))
    }

    fn cool(&self, line: &Reader<Line>, channel: usize) -> Result<bool, Fault> {
        line.query(format_args!("COOL{channel}?"))
    }

    fn amps(&self, line: Control<Line>, channel: usize, amps: f64) -> Result<(), Fault> {
        line.command(format_args!("I{channel} {amps}")).run()?;
        Ok(())
    }

    fn ramp(&self, _: Control<Line>, job: &Job) -> Result<(), Fault> {
        job.checkpoint()
    }
}

struct Library;

impl Sdk for Library {
    type Config = mhp::Json;

    fn open(_: &mhp::Json) -> Result<Self, Fault> {
        Ok(Self)
    }
}

#[derive(Device)]
#[device(class = "stage", link = Vendor<S>, estop = |_, sdk| sdk.effect(|_| Ok(())), stopped = unobservable)]
struct Stage<S: Sdk> {
    #[signal(read = |_, sdk| sdk.observe(|_| Ok(1.5)))]
    position: Signal<f64>,
    library: PhantomData<fn() -> S>,
}

#[derive(Device)]
#[device(class = "marker")]
struct Bare;

/// Its own dialect, with holes that only serde's names, or a shape by hand, can fill.
#[derive(Device, Default)]
#[device(class = "doser", link = Line<Self>, sync = "VER?")]
struct Doser {
    #[action(name = "step{n}", command = ["HLD{n} {holdS}", "DOS {{{mL:.2}}}"])]
    step: [Action<Step>; 2],
    #[action(command = "DOS {volume}")]
    dose: Action<ByHand>,
    #[action(command = "PUR {{all}}")]
    purge: Action,
    #[setting(command = "RAT {value}")]
    rate: Setting<f64>,
    #[signal(read = |doser, _| Ok(doser.count.get().unwrap_or(0)))]
    strokes: Signal<u32>,
    count: Count,
}

type Count = Signal<u32>;

impl mhp::link::Dialect for Doser {}

#[derive(Schema, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Step {
    #[serde(rename = "mL")]
    volume: f64,
    hold_s: f64,
}

struct ByHand;

impl Schema for ByHand {
    fn shape() -> mhp::shape::Shape {
        Dose::shape()
    }
}

macro_rules! gauge {
    ($name:ident, $link:ty, $field:ident: $ty:ty, $query:expr, $count:expr) => {
        #[derive(Device, Default)]
        #[device(class = "gauge", link = $link)]
        struct $name {
            #[signal(name = "p{n}", query = $query)]
            $field: [$ty; $count],
        }
    };
}

gauge!(Gauge, Line<mhp::link::Plain>, pressure: Signal<f64>, "PR{n}", 3);

fn main() {
    Pump::default().bindings();
    Supply::default().bindings();
    Stage::<Library> { position: Signal::default(), library: PhantomData }.bindings();
    Bare.bindings();
    Device::builder(Doser::default()).link(mhp::link::Simulator::new(|_| None)).start().unwrap();
    Gauge::default().bindings();
    assert_eq!(Supply::TYPE.name(), "type");
    assert_eq!(Gauge::PRESSURE[2].name(), "p3");
}
