use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "CLP?", timeout_s = 0)]
    clamped: Signal<bool>,
    #[signal(cell, max_age_s = never)]
    level: Signal<f64>,
}

fn main() {}
