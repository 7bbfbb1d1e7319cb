#[path = "../rig.rs"]
mod rig;
use rig::*;

fn wrong_value_type(pump: Control<Pump>) -> Result<()> {
    pump.write(Pump::RATE, "fast").run()?;
    Ok(())
}

fn main() {}
