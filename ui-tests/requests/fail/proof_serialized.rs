#[path = "../rig.rs"]
mod rig;
use rig::*;

fn proof_serialized(proof: StopProof<Pump>) -> Result<()> {
    serde_json::to_string(&proof)?;
    Ok(())
}

fn main() {}
