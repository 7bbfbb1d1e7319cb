#[path = "../rig.rs"]
mod rig;
use rig::*;

fn fenced_parameters(fenced: Fenced) -> Result<()> {
    println!("{}", fenced.params());
    Ok(())
}

fn main() {}
