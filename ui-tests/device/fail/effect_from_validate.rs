use mhp::{Control, Device, Fault, Line, Setting};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[setting(command = "RAT {}", validate = Self::check)]
    rate: Setting<f64>,
}

impl Pump {
    fn check(&self, line: Control<Line>, _: &f64) -> Result<(), Fault> {
        line.command("PRM").run()?;
        Ok(())
    }
}

fn main() {}
