use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "CLP?")]
    clamped: bool,
    #[signal(query = "RAT?")]
    rate: Setting<f64>,
    #[action(command = "PUR", interlocks(clamped))]
    purge: (),
}

fn main() {}
