//! Loses the reply to a dispense, finds out what happened, and shows that the pump dosed once.

use anyhow::{Result, bail};
use mhp::RunError;
use mhp_fixtures::Speed;
use mhp_fixtures::pump::{Dose, Pump};

fn main() -> Result<()> {
    let (builder, probe) = Pump::simulated(Speed::default());
    let device = builder.start()?;
    let pump = device.control()?;

    mhp::testing::lose_next_reply(&device);
    let fenced = match pump.invoke(Pump::DISPENSE, Dose { volume: 1.5 }).run() {
        Err(RunError::Fenced(fenced)) => fenced,
        other => bail!("the reply was meant to be lost, and we got {other:?}"),
    };
    println!("dispense: {fenced}");

    // `pump` went into the request, so a retry would not compile. Nor is there a second one.
    if let Err(refusal) = device.control() {
        println!("another Control: {refusal}");
    }

    // The device has kept the request's outcome. Asking for that sends nothing to the pump.
    let (_pump, dispensed) = fenced.reconcile().wait()?;
    println!("reconciled: {} mL were dispensed", dispensed.volume);

    let syringe = probe.look();
    let (doses, delivered) = (syringe.doses, syringe.delivered);
    println!("the pump itself counts {doses} dose, {delivered} mL in all");
    Ok(())
}
