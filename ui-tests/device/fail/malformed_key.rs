use mhp::{Action, Device, Line, Setting, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(read = "clamped")]
    clamped: Signal<bool>,
    #[setting(command = ["RAT {}", 5])]
    rate: Setting<f64>,
    #[action(command = "PUR", long = true)]
    purge: Action,
    #[action(command = "PRM", interlocks(self.clamped))]
    prime: Action,
}

fn main() {}
