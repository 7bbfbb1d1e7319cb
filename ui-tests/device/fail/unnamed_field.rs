use mhp::{Device, Setting};

#[derive(Device)]
#[device(class = "pump")]
struct Pump(#[setting(cell)] Setting<f64>);

fn main() {}
