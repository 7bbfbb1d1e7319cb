#[path = "../rig.rs"]
mod rig;
use rig::*;

fn missing_approval_for_risk(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::EJECT, ()).issue()?.wait()?;
    Ok(())
}

fn main() {}
