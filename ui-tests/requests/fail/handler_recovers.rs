#[path = "../rig.rs"]
mod rig;
use rig::*;

fn handler_recovers(line: Control<Line>) -> Result<()> {
    if let Err(RunError::Fenced(fenced)) = line.command("RUN").run() {
        fenced.recover_without_outcome(mhp::PersonsWord::given())?;
    }
    Ok(())
}

fn main() {}
