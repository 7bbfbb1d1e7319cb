#[path = "../rig.rs"]
mod rig;
use rig::*;

fn control_cloned(pump: Control<Pump>) -> Result<()> {
    let spare = pump.clone();
    Ok(())
}

fn main() {}
