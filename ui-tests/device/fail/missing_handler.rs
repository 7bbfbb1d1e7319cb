use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(read = Self::level)]
    level: Signal<f64>,
}

fn main() {}
