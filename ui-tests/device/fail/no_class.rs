use mhp::Device;

#[derive(Device)]
struct Pump;

#[derive(Device)]
#[device(make = "Acme")]
struct Valve;

fn main() {}
