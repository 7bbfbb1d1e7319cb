#[path = "../rig.rs"]
mod rig;
use rig::*;

fn fenced_opened(fenced: Fenced) -> Result<()> {
    let request = fenced.request;
    Ok(())
}

fn main() {}
