use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}", min = 20, max = 0.01)]
    rate: Setting<f64>,
}

fn main() {}
