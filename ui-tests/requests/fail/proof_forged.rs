#[path = "../rig.rs"]
mod rig;
use rig::*;

fn proof_forged(stop: Stop<Pump>) -> Result<()> {
    let _proof = StopProof { stop };
    Ok(())
}

fn main() {}
