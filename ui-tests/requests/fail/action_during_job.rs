#[path = "../rig.rs"]
mod rig;
use rig::*;

fn action_during_job(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.invoke(Pump::PRIME, ()).run()?.0.wait()?;
    Ok(())
}

fn main() {}
