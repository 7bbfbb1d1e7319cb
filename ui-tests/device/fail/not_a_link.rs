use mhp::{Action, Control, Device, Fault, Job, Line, Signal};

struct Modem;

#[derive(Device)]
#[device(class = "pump", link = Modem)]
struct Pump {
    #[signal(read = |_, _| Ok(1.5))]
    level: Signal<f64>,
    #[action(run = Self::purge)]
    purge: Action,
}

impl Pump {
    fn purge(&self, _: Control<Line>, _: &Job) -> Result<(), Fault> {
        Ok(())
    }
}

fn start(pump: Pump) {
    let _ = Device::builder(pump).start();
}

fn main() {}
