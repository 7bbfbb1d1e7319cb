#[path = "../rig.rs"]
mod rig;
use rig::*;

fn retry_loop_in_handler(line: Control<Line>) -> Result<()> {
    for _ in 0..3 {
        if line.command("RUN").run().is_ok() {
            break;
        }
    }
    Ok(())
}

fn main() {}
