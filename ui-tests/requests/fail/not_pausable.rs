#[path = "../rig.rs"]
mod rig;
use rig::*;

fn not_pausable(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::PRIME, ()).issue()?;
    job.pause()?;
    Ok(())
}

fn main() {}
