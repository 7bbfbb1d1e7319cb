use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(cell, max = 20, initial = 50)]
    rate: Setting<f64>,
    #[setting(cell, initial = "wide")]
    bore: Setting<f64>,
}

fn main() {}
