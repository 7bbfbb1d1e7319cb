#[path = "../rig.rs"]
mod rig;
use rig::*;

fn issued_twice(pump: Control<Pump>) -> Result<()> {
    let request = pump.invoke(Pump::PRIME, ());
    request.issue()?.wait()?;
    request.issue()?.wait()?;
    Ok(())
}

fn main() {}
