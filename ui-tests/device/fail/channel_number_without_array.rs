use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(name = "level_ch{n}", query = "LVL?")]
    level: Signal<f64>,
}

fn main() {}
