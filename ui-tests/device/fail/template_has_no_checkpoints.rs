use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = "PUR", pausable)]
    purge: Action,
    #[action(command = "PRM", cancellable)]
    prime: Action,
}

fn main() {}
