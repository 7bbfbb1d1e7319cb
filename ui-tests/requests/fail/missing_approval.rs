#[path = "../rig.rs"]
mod rig;
use rig::*;

fn missing_approval(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::PURGE, ()).run()?;
    Ok(())
}

fn main() {}
