use mhp::{Control, Device, Fault, Line};

#[derive(Device)]
#[device(class = "pump", link = Line, estop = Self::halt, stopped = unobservable)]
struct Pump;

impl Pump {
    fn halt(&self, line: Control<Line>) -> Result<(), Fault> {
        line.command("STP").run()?;
        Ok(())
    }
}

fn main() {}
