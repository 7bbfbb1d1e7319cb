#[path = "../rig.rs"]
mod rig;
use rig::*;

fn pending_run(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.run()?;
    Ok(())
}

fn main() {}
