#[path = "../rig.rs"]
mod rig;
use rig::*;

fn pending_issued(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.issue()?.wait()?;
    Ok(())
}

fn main() {}
