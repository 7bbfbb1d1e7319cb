#[path = "../rig.rs"]
mod rig;
use rig::*;

fn forbidden_action(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::CALIBRATE, ()).run()?;
    Ok(())
}

fn main() {}
