use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, risk = R3)]
struct Pump {
    #[action(command = "PUR", approval = auto)]
    purge: Action,
}

fn main() {}
