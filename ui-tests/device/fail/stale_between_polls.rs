use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "LVL?", poll_s = 5, max_age_s = 1)]
    level: Signal<f64>,
}

fn main() {}
