#[path = "../rig.rs"]
mod rig;
use rig::*;

fn fenced_reissued(fenced: Fenced) -> Result<()> {
    fenced.issue()?;
    Ok(())
}

fn main() {}
