#[path = "../rig.rs"]
mod rig;
use rig::*;

fn pending_result(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    let (_, dispensed) = job.result()?;
    Ok(())
}

fn main() {}
