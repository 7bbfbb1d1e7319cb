#[path = "../rig.rs"]
mod rig;
use rig::*;

fn proof_deserialized(saved: &str) -> Result<()> {
    let proof: StopProof<Pump> = serde_json::from_str(saved)?;
    Ok(())
}

fn main() {}
