use mhp::{Device, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}")]
    #[signal(query = "RAT?")]
    rate: Setting<f64>,
}

fn main() {}
