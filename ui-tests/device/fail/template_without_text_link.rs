use mhp::{Device, Signal};

#[derive(Device)]
#[device(class = "pump", link = mhp::link::NoLink)]
struct Pump {
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
}

fn main() {}
