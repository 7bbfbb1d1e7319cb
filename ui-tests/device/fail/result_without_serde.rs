use mhp::{Action, Control, Device, Line, Schema, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(run = |_, _, _| Ok(Mode::Idle))]
    home: Action<(), Mode>,
    #[signal(read = |_, _| Ok(Mode::Idle))]
    mode: Signal<Mode>,
}

#[derive(Schema)]
enum Mode {
    Idle,
}

fn home(pump: Control<Pump>) {
    _ = pump.read(Pump::MODE);
    _ = pump.invoke(Pump::HOME, ()).run();
}

fn main() {}
