use mhp::{Action, Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}")]
    #[schema(max = 20)]
    rate: Setting<f64>,
    #[action(command = "PUR")]
    #[schema(max = 20)]
    purge: Action,
}

fn main() {}
