use mhp::{Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, estop = "STP")]
struct Pump;

fn main() {}
