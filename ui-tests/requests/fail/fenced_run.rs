#[path = "../rig.rs"]
mod rig;
use rig::*;

fn fenced_run(fenced: Fenced) -> Result<()> {
    fenced.run()?;
    Ok(())
}

fn main() {}
