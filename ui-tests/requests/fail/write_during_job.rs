#[path = "../rig.rs"]
mod rig;
use rig::*;

fn write_during_job(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.write(Pump::BORE, 4.7).run()?.wait()?;
    Ok(())
}

fn main() {}
