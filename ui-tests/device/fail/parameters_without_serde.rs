use mhp::{Action, Control, Device, Line, Schema};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(run = |_, _, _, _| Ok(()), validate = |_, _| Ok(()))]
    dispense: Action<Dose>,
    #[action(run = |_, _, _, _| Ok(()))]
    withdraw: Action<Dose>,
}

#[derive(Schema)]
struct Dose {
    volume: f64,
}

fn dispense(pump: Control<Pump>) {
    _ = pump.invoke(Pump::DISPENSE, Dose { volume: 1.0 }).run();
}

fn main() {}
