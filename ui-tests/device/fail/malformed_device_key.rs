use mhp::{Device, Line};

#[derive(Device)]
#[device(class = pump)]
struct Pump;

#[derive(Device)]
#[device(class = "pump", link = "Line")]
struct Valve;

#[derive(Device)]
#[device(class = "pump", link = Line, link_config(timeout))]
struct Oven;

#[derive(Device)]
#[device(class = "pump", link = Line, link_config = 5)]
struct Stage;

fn main() {}
