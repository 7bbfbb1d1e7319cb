use mhp::{Device, Line, Setting, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(cell, poll_s = 1, max_age_s = 5)]
    level: Signal<f64>,
    #[signal(cell, consumes, max_age_s = 5)]
    alarm: Signal<bool>,
    #[signal(query = "ERR?", consumes, poll_s = 1, max_age_s = 5)]
    error: Signal<String>,
    #[setting(cell, query = "RAT?")]
    rate: Setting<f64>,
}

fn main() {}
