use mhp::{Action, Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    #[action(command = "PUR", interlocks(clampd))]
    purge: Action,
}

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Valve {
    #[action(command = "OPN", interlocks(sealed))]
    open: Action,
}

fn main() {}
