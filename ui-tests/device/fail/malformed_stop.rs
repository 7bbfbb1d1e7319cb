use mhp::{Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, estop = [], stopped = unobservable)]
struct Pump;

#[derive(Device)]
#[device(class = "pump", link = Line, estop = "STP", stopped = "IDL?")]
struct Valve;

#[derive(Device)]
#[device(class = "pump", link = Line, estop = "STP", stopped = (query = "ST?", replay = "IDLE"))]
struct Oven;

fn main() {}
