use mhp::{Action, Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "RDY?", consumes)]
    ready: Signal<bool>,
    #[action(command = "PUR", interlocks(ready))]
    purge: Action,
}

fn main() {}
