use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = "DIS {}")]
    dispense: Action<f64>,
}

fn main() {}
