use mhp::{Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, estop = "STP", stopped = unobservable, stopped_within_s = 5)]
struct Pump;

fn main() {}
