#[path = "../rig.rs"]
mod rig;
use rig::*;

fn another_devices_key(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Valve::OPEN, ()).run()?;
    Ok(())
}

fn main() {}
