//! The cases of `fail/`, each with its fix applied.
#![deny(warnings)]
#![allow(dead_code)]

#[path = "../rig.rs"]
mod rig;
use rig::*;

fn retry_loop(pump: Control<Pump>) -> Result<()> {
    let mut pump = pump;
    for _ in 0..3 {
        match pump.invoke(Pump::DISPENSE, ()).run() {
            Err(RunError::Refused { control, .. }) => pump = control,
            _ => break,
        }
    }
    Ok(())
}

fn retry_loop_in_handler(line: Control<Line>) -> Result<()> {
    for _ in 0..3 {
        if line.query::<bool>("IDL?").is_ok() {
            break;
        }
    }
    Ok(())
}

fn two_requests_at_once(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    let (pump, _) = job.wait()?;
    pump.write(Pump::RATE, 2.5).run()?;
    Ok(())
}

fn control_cloned(pump: Control<Pump>) -> Result<()> {
    let spare = pump.device().clone();
    spare.read(Pump::CLAMPED)?;
    Ok(())
}

fn effect_through_a_borrow(pump: &Control<Pump>) -> Result<()> {
    pump.read(Pump::CLAMPED)?;
    Ok(())
}

fn fenced_reissued(fenced: Fenced) -> Result<()> {
    fenced.reconcile().wait()?;
    Ok(())
}

fn fenced_parameters(fenced: Fenced) -> Result<()> {
    println!("{}", fenced.cause());
    Ok(())
}

fn issued_twice(pump: Control<Pump>) -> Result<()> {
    let request = pump.invoke(Pump::PRIME, ());
    if let Err(unsent) = request.issue() {
        unsent.request.run()?;
    }
    Ok(())
}

fn pending_result(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    let (_, dispensed) = job.wait()?;
    assert!(dispensed > 0.0);
    Ok(())
}

fn unissued_awaited(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::PRIME, ()).issue()?.wait()?;
    Ok(())
}

fn acknowledgement_as_proof(fenced: Fenced, device: Device<Pump>) -> Result<()> {
    fenced.recover_without_outcome(device.estop("lost")?.observe()?)?;
    Ok(())
}

fn boolean_as_proof(fenced: Fenced) -> Result<()> {
    fenced.recover_without_outcome(mhp::PersonsWord::given())?;
    Ok(())
}

fn proof_forged(stop: Stop<Pump>) -> Result<()> {
    let _: StopProof<Pump> = stop.observe()?;
    Ok(())
}

fn proof_deserialized(saved: &str) -> Result<()> {
    let _: mhp::record::StopReport = serde_json::from_str(saved)?;
    Ok(())
}

fn proof_spent_twice(first: Fenced, second: Fenced, stop: Stop<Pump>) -> Result<()> {
    first.recover_without_outcome(stop.observe()?)?;
    second.recover_without_outcome(stop.observe()?)?;
    Ok(())
}

fn handler_recovers(line: Control<Line>) -> Result<()> {
    if let Err(RunError::Fenced(fenced)) = line.command("RUN").run() {
        return Err(fenced.into());
    }
    Ok(())
}

fn missing_approval(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::PURGE, ()).approve(|_| true)?.run()?;
    Ok(())
}

fn missing_approval_for_risk(pump: Control<Pump>) -> Result<()> {
    let request = pump.invoke(Pump::EJECT, ());
    request.dry_run()?;
    request.approve(|_| true)?.issue()?.wait()?;
    Ok(())
}

fn another_devices_key(pump: Control<Pump>) -> Result<()> {
    pump.invoke(Pump::PRIME, ()).run()?;
    Ok(())
}

fn wrong_value_type(pump: Control<Pump>) -> Result<()> {
    pump.write(Pump::RATE, 2.5).run()?;
    Ok(())
}

fn not_pausable(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.pause()?;
    job.resume()?;
    Ok(())
}

fn not_cancellable(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.cancel()?;
    Ok(())
}

fn write_during_job(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.write(Pump::RATE, 4.7).run()?.wait()?;
    Ok(())
}

fn action_during_job(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    job.invoke(Pump::BEEP, ()).run()?.0.wait()?;
    Ok(())
}

fn write_without_control(device: Device<Pump>) -> Result<()> {
    device.control()?.write(Pump::RATE, 2.5).run()?;
    Ok(())
}

fn invoke_without_control(device: Device<Pump>) -> Result<()> {
    device.control()?.invoke(Pump::DISPENSE, ()).run()?;
    Ok(())
}

fn proof_serialized(stop: Stop<Pump>) -> Result<()> {
    serde_json::to_string(stop.report())?;
    Ok(())
}

fn setting_read(device: Device<Pump>) -> Result<()> {
    device.read(Pump::CLAMPED)?;
    Ok(())
}

fn polled_twice(pump: Control<Pump>) -> Result<()> {
    let job = pump.invoke(Pump::DISPENSE, ()).issue()?;
    if let mhp::Progress::Pending(job) = job.poll(std::time::Duration::ZERO) {
        job.wait()?;
    }
    Ok(())
}

fn shared_control(pump: std::sync::Arc<Control<Pump>>) -> Result<()> {
    let spare: std::sync::Arc<_> = pump.clone();
    spare.read(Pump::CLAMPED)?;
    Ok(())
}

fn main() {}
