#[path = "../rig.rs"]
mod rig;
use rig::*;

fn fenced_retried(fenced: Fenced) -> Result<()> {
    fenced.retry()?;
    Ok(())
}

fn main() {}
