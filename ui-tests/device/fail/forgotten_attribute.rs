use mhp::{Action, Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    clamped: Signal<bool>,
    #[action(command = "PUR", interlocks(clamped))]
    purge: Action,
}

fn main() {
    Pump::CLAMPED.name();
}
