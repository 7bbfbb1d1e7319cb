use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = "PUR", methods)]
    purge: Action,
}

fn main() {}
