use mhp::{Action, Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(querry = "CLP?")]
    clamped: Signal<bool>,
    #[action(command = "PUR", interlock(clamped))]
    purge: Action,
    #[action(command = "PRM", max = 5)]
    prime: Action,
}

fn main() {}
