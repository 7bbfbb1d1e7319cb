//! The devices that every case drives.
#![allow(dead_code, unused_imports)]

pub use anyhow::Result;
pub use mhp::{Control, Device, Fault, Line, RunError, Stop, StopProof};
use mhp::{Action, Setting, Signal};

#[derive(Device, Default)]
#[device(class = "pump", link = Line, sync = "VER?", estop = "STP", stopped = (query = "IDL?"))]
pub struct Pump {
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    #[setting(command = "RAT {}", during_job)]
    rate: Setting<f64>,
    #[setting(command = "DIA {}")]
    bore: Setting<f64>,
    #[action(run = |_, _, _| Ok(1.0), pausable, cancellable)]
    dispense: Action<(), f64>,
    #[action(command = "PRM")]
    prime: Action,
    #[action(command = "BUZ", concurrent)]
    beep: Action,
    #[action(command = "PUR", approval = confirm)]
    purge: Action,
    #[action(command = "EJC", risk = R3)]
    eject: Action,
    #[action(approval = forbid)]
    calibrate: Action,
}

#[derive(Device, Default)]
#[device(class = "valve", link = Line, sync = "VER?", estop = "SHUT", stopped = (query = "SHUT?"))]
pub struct Valve {
    #[action(command = "OPEN")]
    open: Action,
}

pub type Fenced = mhp::Fenced<Control<Pump>, mhp::client::Issued<Pump, mhp::request::Nothing>>;
