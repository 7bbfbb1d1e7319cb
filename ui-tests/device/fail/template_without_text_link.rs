use mhp::{Device, Setting, Signal};

#[derive(Device)]
#[device(class = "pump", link = mhp::link::NoLink)]
struct Pump {
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    #[setting(command = "RAT {}", query = "RAT?")]
    rate: Setting<f64>,
}

fn main() {}
