#[path = "../rig.rs"]
mod rig;
use rig::*;

fn pending_cloned(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.clone().wait()?;
    Ok(())
}

fn main() {}
