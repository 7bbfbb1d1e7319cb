use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(cell, reply = "OK")]
    rate: Setting<f64>,
    #[setting(cell, timeout_s = 5)]
    bore: Setting<f64>,
}

fn main() {}
