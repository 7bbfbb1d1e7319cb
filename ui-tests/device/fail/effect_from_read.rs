use mhp::{Device, Fault, Line, Reader, Signal};

#[derive(Device)]
#[device(class = "pump", link = Line)]
struct Pump {
    #[signal(read = Self::level)]
    level: Signal<f64>,
}

impl Pump {
    fn level(&self, line: &Reader<Line>) -> Result<f64, Fault> {
        line.command("PRM").run()?;
        line.query("LVL?")
    }
}

fn main() {}
