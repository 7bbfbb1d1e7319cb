use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {rate}")]
    rate: Setting<f64>,
}

fn main() {}
