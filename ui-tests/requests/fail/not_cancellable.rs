#[path = "../rig.rs"]
mod rig;
use rig::*;

fn not_cancellable(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::PRIME, ()).issue()?;
    job.cancel()?;
    Ok(())
}

fn main() {}
