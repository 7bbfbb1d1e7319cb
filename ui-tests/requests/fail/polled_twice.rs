#[path = "../rig.rs"]
mod rig;
use rig::*;

fn polled_twice(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    let _ = job.poll(std::time::Duration::ZERO);
    job.wait()?;
    Ok(())
}

fn main() {}
