#[path = "../rig.rs"]
mod rig;
use rig::*;

fn invoke_without_control(device: Device<Pump>) -> Result<()> {
    let (_, dispensed) = device.invoke(Pump::DISPENSE, ()).run()?;
    Ok(())
}

fn main() {}
