use mhp::{Action, Device, Signal};

#[derive(Device)]
#[device(class = "pump")]
struct Pump {
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    #[action(command = "PUR")]
    purge: Action,
}

fn main() {}
