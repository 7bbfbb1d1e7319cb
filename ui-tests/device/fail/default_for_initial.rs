use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(cell, default = 5)]
    rate: Setting<f64>,
}

fn main() {}
