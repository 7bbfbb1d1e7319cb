use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = "PUR {seconds}")]
    purge: Action,
}

fn main() {}
