use mhp::{Action, Device, Line};

#[derive(Device)]
#[devcie(class = "pump", link = Line)]
struct Pump {
    #[action(command = "PUR")]
    purge: Action,
}

fn main() {}
