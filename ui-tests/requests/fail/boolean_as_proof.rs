#[path = "../rig.rs"]
mod rig;
use rig::*;

fn boolean_as_proof(fenced: Fenced) -> Result<()> {
    fenced.recover_without_outcome(true)?;
    Ok(())
}

fn main() {}
