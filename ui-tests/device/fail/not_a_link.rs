use mhp::{Device, Signal};

struct Modem;

#[derive(Device)]
#[device(class = "pump", link = Modem)]
struct Pump {
    #[signal(cell, max_age_s = 5)]
    level: Signal<f64>,
}

fn main() {}
