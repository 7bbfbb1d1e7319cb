#[path = "../rig.rs"]
mod rig;
use rig::*;

fn write_without_control(device: Device<Pump>) -> Result<()> {
    device.write(Pump::RATE, 2.5).run()?;
    Ok(())
}

fn main() {}
