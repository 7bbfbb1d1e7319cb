use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "LVL{n}?")]
    level: [Signal<f64>; 2],
    #[signal(name = "flow", query = "FLW{n}?")]
    flow: [Signal<f64>; 2],
}

fn main() {}
