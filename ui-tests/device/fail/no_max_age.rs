use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(cell)]
    level: Signal<f64>,
    #[signal(query = "CLP?", poll_s = 1)]
    clamped: Signal<bool>,
}

fn main() {}
