use mhp::{Action, Device, Line, Setting, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal]
    clamped: Signal<bool>,
    #[setting(max = 20)]
    rate: Setting<f64>,
    #[action(long)]
    purge: Action,
}

fn main() {}
