#[path = "../rig.rs"]
mod rig;
use rig::*;

fn request_cloned(pump: Control<Pump>) -> Result<()> {
    let spare = pump.invoke(Pump::PRIME, ()).clone();
    Ok(())
}

fn main() {}
