#[path = "../rig.rs"]
mod rig;
use rig::*;

fn fenced_cloned(fenced: Fenced) -> Result<()> {
    fenced.clone().reconcile().wait()?;
    Ok(())
}

fn main() {}
