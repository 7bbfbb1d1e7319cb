use mhp::{Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, stopped = unobservable)]
struct Pump;

#[derive(Device)]
#[device(class = "pump", link = Line, stopped_within_s = 5)]
struct Valve;

fn main() {}
