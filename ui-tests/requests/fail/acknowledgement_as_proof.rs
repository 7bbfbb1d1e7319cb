#[path = "../rig.rs"]
mod rig;
use rig::*;

fn acknowledgement_as_proof(fenced: Fenced, device: Device<Pump>) -> Result<()> {
    fenced.recover_without_outcome(device.estop("lost")?)?;
    Ok(())
}

fn main() {}
