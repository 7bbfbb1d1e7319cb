use mhp::{Action, Device, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(command = "DOS {volume}")]
    dose: Action<Dose>,
}

struct Dose {
    volume: f64,
}

fn main() {}
