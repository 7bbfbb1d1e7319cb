use mhp::Device;

#[derive(Device)]
#[device(clas = "pump")]
struct Pump;

#[derive(Device)]
#[device(class = "pump", colour = "red")]
struct Valve;

fn main() {}
