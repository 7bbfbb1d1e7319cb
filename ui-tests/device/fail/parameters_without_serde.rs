use mhp::{Action, Device, Line, Schema};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(run = |_, _, _, _| Ok(()))]
    dispense: Action<Dose>,
}

#[derive(Schema)]
struct Dose {
    volume: f64,
}

fn main() {}
