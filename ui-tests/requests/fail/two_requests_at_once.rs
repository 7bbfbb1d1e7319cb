#[path = "../rig.rs"]
mod rig;
use rig::*;

fn two_requests_at_once(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    pump.write(Pump::RATE, 2.5).run()?;
    job.wait()?;
    Ok(())
}

fn main() {}
