#[path = "../rig.rs"]
mod rig;
use rig::*;

fn proof_cloned(proof: StopProof<Pump>) -> Result<()> {
    let spare = proof.clone();
    Ok(())
}

fn main() {}
