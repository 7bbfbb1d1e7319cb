use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "LVL?", max_age_s = 5)]
    level: Signal<f64>,
}

fn main() {}
