use mhp::{Device, Line, Signal};

struct Handshake;

#[derive(Device)]
#[device(class = "pump", link = Line<Handshake>)]
struct Pump {
    #[signal(query = "LVL?")]
    level: Signal<f64>,
}

fn main() {}
