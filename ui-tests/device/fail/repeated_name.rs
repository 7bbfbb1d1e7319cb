use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(name = "level_{n}", query = "LVL{n}?")]
    levels: [Signal<f64>; 2],
    #[signal(query = "TOP?")]
    level_2: Signal<f64>,
}

fn main() {}
