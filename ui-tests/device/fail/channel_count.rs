use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(name = "level_ch{n}", query = "LVL{n}?")]
    level: [Signal<f64>; HEADS],
}

const HEADS: usize = 2;

fn main() {}
