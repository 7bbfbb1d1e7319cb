#[path = "../rig.rs"]
mod rig;
use rig::*;

fn setting_read(device: Device<Pump>) -> Result<()> {
    device.read(Pump::RATE)?;
    Ok(())
}

fn main() {}
