use mhp::{Action, Device, Line, Setting, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "LVL?")]
    level: Signal<f64>,
    #[setting(cell)]
    armed: Setting<bool>,
    #[action(command = "PUR", interlocks(level, armed))]
    purge: Action,
}

fn main() {}
