use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = "PUR", approval = "confirm")]
    purge: Action,
    #[action(command = "PRM", risk = R4)]
    prime: Action,
}

fn main() {}
