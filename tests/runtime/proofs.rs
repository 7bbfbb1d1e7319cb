//! Leaving `Fenced`, and the one `Control`.

use mhp::client::Issued;
use mhp::request::Nothing;
use mhp::testing::lose_next_reply;
use mhp::{Control, Device, DeviceState, ErrorKind, Fenced, Progress};

use crate::rig::*;

fn lose_a_reset(device: &Device<Stirrer>) -> Fenced<Control<Stirrer>, Issued<Stirrer, Nothing>> {
    lose_next_reply(device);
    fenced(reset(device).run())
}

#[test]
fn a_lost_reply_fences_only_the_caller_and_reconciles_to_the_receipt() {
    let (device, motor) = start(Stirrer::default());
    lose_next_reply(&device);
    let dose = device
        .control()
        .unwrap()
        .invoke(Stirrer::DOSE, Dose { volume: 2.0 });
    let lost = fenced(dose.run());
    assert_eq!(state(&device), DeviceState::Idle);
    assert_eq!(lost.reconcile().wait().unwrap().1, 2.0);
    assert_eq!(motor.log(), ["dose 2"]);
}

#[test]
fn what_the_device_does_not_know_stays_fenced() {
    let (device, motor) = start(Stirrer::default());
    motor.world().mishap = Some(Mishap::LoseReply);
    let lost = fenced(device.control().unwrap().write(Stirrer::SPEED, 1.0).run());
    assert!(matches!(lost.reconcile(), Progress::Fenced(_)));
    assert_eq!(motor.log(), ["speed 1", "stop"]);
}

#[test]
fn there_is_one_control_at_a_time() {
    let (device, _) = start(Stirrer::default());
    let control = device.control().unwrap();
    assert_eq!(
        device.untyped().control().unwrap_err().kind(),
        ErrorKind::DeviceBusy
    );
    drop(control);
    device.clone().control().unwrap();
}

#[test]
fn a_dropped_pending_withholds_the_control_until_it_is_collected() {
    let (device, _) = start(Stirrer::default());
    let dose = device
        .control()
        .unwrap()
        .invoke(Stirrer::DOSE, Dose { volume: 2.0 });
    drop(dose.issue().unwrap());
    assert_says(device.control().unwrap_err(), "device.collect()");

    drop(device.collect().unwrap());
    assert!(device.control().is_err());
    assert_eq!(device.collect().unwrap().wait().unwrap().1, 2.0);
    assert!(device.collect().is_none());
    device.control().unwrap();
}

#[test]
fn a_dropped_fenced_withholds_the_control_until_it_is_recovered() {
    let (device, _) = start(Stirrer::default());
    drop(lose_a_reset(&device));
    assert!(device.control().is_err());
    let lost = fenced(device.collect().unwrap().wait());
    assert!(device.control().is_err());
    let proof = device.estop("test").unwrap().observe().unwrap();
    lost.recover_without_outcome(proof).unwrap();
    device.control().unwrap();
}

#[test]
fn a_proof_of_another_instance_recovers_nothing() {
    let ((device, _), (other, _)) = (start(Stirrer::default()), start(Stirrer::default()));
    let proof = other.estop("test").unwrap().observe().unwrap();
    let lost = lose_a_reset(&device).recover_without_outcome(proof);
    assert_says(lost.unwrap_err(), "another device");
}

#[test]
fn a_proof_older_than_the_request_recovers_nothing() {
    let (device, _) = start(Stirrer::default());
    let proof = device.estop("test").unwrap().observe().unwrap();
    let lost = lose_a_reset(&device).recover_without_outcome(proof);
    assert_says(lost.unwrap_err(), "before the request");
}

#[test]
fn a_proof_falls_once_the_motor_is_seen_to_move() {
    let (device, motor) = start(Stirrer::default());
    let lost = lose_a_reset(&device);
    let stop = device.estop("test").unwrap();
    let proof = stop.observe().unwrap();
    motor.world().is_on = true;
    stop.observe().unwrap_err();
    assert_says(
        lost.recover_without_outcome(proof).unwrap_err(),
        "no longer stands",
    );
}

#[test]
fn a_proof_falls_when_a_later_stop_fails() {
    let (device, motor) = start(Stirrer::default());
    let lost = lose_a_reset(&device);
    let proof = device.estop("test").unwrap().observe().unwrap();
    motor.world().brake = Brake::Unreachable;
    assert_says(device.estop("again").unwrap_err(), "cable is out");
    assert_says(
        lost.recover_without_outcome(proof).unwrap_err(),
        "no longer stands",
    );
}

#[test]
fn a_proof_ends_with_its_latch() {
    let (device, _) = start(Stirrer::default());
    let stop = device.estop("test").unwrap();
    reset(&device).run().unwrap();
    assert_says(stop.observe().unwrap_err(), "not stopped");
    assert_eq!(
        device
            .query("ping", serde_json::json!({}))
            .unwrap()
            .get("proof"),
        None
    );
}
