use mhp::{Device, Line, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(query = "MOD?")]
    mode: Signal<Mode>,
}

struct Mode;

fn main() {}
