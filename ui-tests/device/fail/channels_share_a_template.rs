use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(name = "rate_ch{n}", command = "RAT {}")]
    rate: [Setting<f64>; 2],
}

fn main() {}
