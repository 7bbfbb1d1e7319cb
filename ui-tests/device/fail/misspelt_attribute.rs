use mhp::{Action, Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signl(query = "CLP?")]
    clamped: Signal<bool>,
    #[action(command = "PUR", interlocks(clamped))]
    purge: Action,
}

fn main() {
    Pump::CLAMPED.name();
}
