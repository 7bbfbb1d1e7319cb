#[path = "../rig.rs"]
mod rig;
use rig::*;

fn proof_of_another_device(fenced: Fenced, proof: StopProof<Valve>) -> Result<()> {
    fenced.recover_without_outcome(proof)?;
    Ok(())
}

fn main() {}
