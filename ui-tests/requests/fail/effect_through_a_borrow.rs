#[path = "../rig.rs"]
mod rig;
use rig::*;

fn effect_through_a_borrow(pump: &Control<Pump>) -> Result<()> {
    pump.invoke(Pump::PRIME, ()).run()?;
    Ok(())
}

fn main() {}
