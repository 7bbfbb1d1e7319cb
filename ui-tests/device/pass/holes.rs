//! Drivers that the compile-time checks of holes and of value types must let through.

use mhp::link::Simulator;
use mhp::{Action, Device, Line, Schema, Setting, Signal};
use serde::{Deserialize, Serialize};

#[derive(Schema, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
struct Step {
    r#type: u8,
    #[serde(default)]
    hold_s: f64,
    #[cfg_attr(all(), serde(rename = "µL"))]
    volume: f32,
    #[serde(skip)]
    _scratch: u8,
    #[cfg(any())]
    absent: u8,
}

#[derive(Schema, Serialize, Deserialize)]
struct Newtype(Step);

#[derive(Schema, Serialize, Deserialize)]
#[serde(transparent)]
struct Transparent {
    inner: Step,
}

#[derive(Schema)]
struct Counted<T> {
    value: T,
    n: u8,
}

#[derive(Schema)]
enum WithoutSerde {
    Fast,
}

#[derive(Schema, Deserialize)]
struct OnlyRead {
    volume: f64,
}

#[derive(Schema, Serialize)]
struct OnlyWritten(f64);

#[derive(Device, Default)]
#[device(class = "doser", link = Line, sync = "VER?")]
struct Doser {
    #[action(command = ["{TYPE}{{{HOLD-S:.2f}}}", "{µL:.1}}}{{{{"])]
    plain: Action<Step>,
    #[action(command = "{TYPE} {HOLD-S} {µL}")]
    newtype: Action<Newtype>,
    #[action(command = "{TYPE} {HOLD-S} {µL}")]
    transparent: Action<Transparent>,
    #[action(command = "{TYPE} {HOLD-S} {µL}")]
    boxed: Action<Box<Step>>,
    #[action(command = "{value} {n}")]
    counted: Action<Counted<WithoutSerde>>,
    #[action(name = "channel{n}", command = "{{{n}}} {value} {n:.0} {{n}}")]
    channels: [Action<Counted<bool>>; 2],
    #[setting(command = "MODE {}")]
    mode: Setting<WithoutSerde>,
    #[setting(command = "SPAN {:.1}")]
    span: Setting<[f64; 2]>,
    #[action(run = |_, _, _, dose| Ok(OnlyWritten(dose.volume)))]
    dose: Action<OnlyRead, OnlyWritten>,
    #[signal(read = |_, _| Ok(OnlyWritten(1.0)))]
    dosed: Signal<OnlyWritten>,
    #[cfg(any())]
    #[action(command = "{nothing}")]
    absent: Action<Absent>,
}

#[derive(Device, Default)]
#[device(class = "doser", link = Line, sync = "VER?")]
struct Generic<T: Schema + 'static> {
    #[action(command = "{value} {n}")]
    counted: Action<Counted<T>>,
}

fn main() {
    let silent = || Simulator::new(|_| None);
    Device::builder(Doser::default()).link(silent()).start().unwrap();
    Device::builder(Generic::<u8>::default()).link(silent()).start().unwrap();
}
