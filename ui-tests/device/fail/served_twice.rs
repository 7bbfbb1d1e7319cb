use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}", cell)]
    rate: Setting<f64>,
}

fn main() {}
