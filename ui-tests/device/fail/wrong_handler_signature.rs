use mhp::{Action, Control, Device, Fault, Line};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[action(run = Self::purge)]
    purge: Action,
}

impl Pump {
    fn purge(&self, _: Control<Line>) -> Result<(), Fault> {
        Ok(())
    }
}

fn main() {}
