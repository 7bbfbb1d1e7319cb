#[path = "../rig.rs"]
mod rig;
use rig::*;

fn unissued_awaited(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::PRIME, ()).wait()?;
    Ok(())
}

fn main() {}
