#[path = "../rig.rs"]
mod rig;
use rig::*;

fn proof_spent_twice(first: Fenced, second: Fenced, stop: Stop<Pump>) -> Result<()> {
    let proof = stop.observe()?;
    first.recover_without_outcome(proof)?;
    second.recover_without_outcome(proof)?;
    Ok(())
}

fn main() {}
