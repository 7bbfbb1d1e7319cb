#[path = "../rig.rs"]
mod rig;
use rig::*;

fn retry_loop(pump: Control<Pump>) -> Result<()> {
    for _ in 0..3 {
        if pump.invoke(Pump::DISPENSE, ()).run().is_ok() {
            break;
        }
    }
    Ok(())
}

fn main() {}
