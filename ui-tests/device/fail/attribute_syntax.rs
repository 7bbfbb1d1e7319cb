use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query: "CLP?")]
    clamped: Signal<bool>,
    #[signal("LVL?")]
    level: Signal<f64>,
}

fn main() {}
