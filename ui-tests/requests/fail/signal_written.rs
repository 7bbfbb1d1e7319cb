#[path = "../rig.rs"]
mod rig;
use rig::*;

fn signal_written(pump: Control<Pump>) -> Result<()> {
    pump.write(Pump::CLAMPED, true).run()?;
    Ok(())
}

fn main() {}
