//! The marker. `tests/stored/state` stands for the folders that users have: never regenerate it.

use std::fs;
use std::path::{Path, PathBuf};

use mhp::record::JobState;
use mhp::{Device, DeviceState, ErrorKind, Outcome};
use tempfile::{TempDir, tempdir};

use crate::rig::*;

fn start_in(folder: &TempDir) -> (Device<Stirrer>, Motor) {
    let motor = Motor::default();
    (
        motor
            .under(Stirrer::default())
            .state(folder.path())
            .start()
            .unwrap(),
        motor,
    )
}

fn marker(folder: &TempDir) -> PathBuf {
    folder.path().join("stirrer.marker.json")
}

fn folder_with(text: impl AsRef<[u8]>) -> TempDir {
    let folder = tempdir().unwrap();
    fs::write(marker(&folder), text).unwrap();
    folder
}

fn stored(name: &str) -> TempDir {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/state");
    folder_with(fs::read(samples.join(name)).unwrap())
}

#[track_caller]
fn assert_waits_for_a_person(folder: &TempDir, reason: &str) -> Device<Stirrer> {
    let (device, motor) = start_in(folder);
    let status = device.status().unwrap();
    assert_eq!(
        (status.state, motor.log()),
        (DeviceState::Fault, vec!["stop".into()])
    );
    assert_says(status.fault_reason.unwrap(), reason);
    let (control, error) = refused(reset(&device).run());
    assert_eq!(error.kind(), ErrorKind::ApprovalRequired);
    control.reset().approve(|_| true).unwrap().run().unwrap();
    assert!(!marker(folder).exists());
    device
}

fn write_speed(device: &Device<Stirrer>) {
    let request = device.control().unwrap().write(Stirrer::SPEED, 1.0);
    request.run().unwrap();
}

#[test]
fn a_process_that_dies_during_an_effect_starts_again_in_fault() {
    let folder = tempdir().unwrap();
    let (device, motor) = start_in(&folder);
    let delay = motor.delay_next();
    let dose = device
        .control()
        .unwrap()
        .invoke(Stirrer::DOSE, Dose { volume: 1.0 });
    let dose = dose.issue().unwrap();
    delay.wait_until_reached();
    // What a kill would leave at this moment.
    let (left, id) = (
        folder_with(fs::read(marker(&folder)).unwrap()),
        dose.job().unwrap().id,
    );
    delay.release();

    // A start that nobody resets keeps the latch and its reason.
    drop(start_in(&left));
    assert_waits_for_a_person(&left, &format!("invoke `dose` ({id}, cmd_"));
}

#[test]
fn the_stored_sample_of_a_crash_opens_with_its_job_unknown() {
    let device = assert_waits_for_a_person(&stored("killed.marker.json"), "invoke `dose`");
    let job = &device.jobs().unwrap()[0];
    assert_eq!((&*job.action, job.state), ("dose", JobState::Failed));
    assert_eq!(job.outcome, Some(Outcome::Unknown));
}

#[test]
fn the_stored_sample_of_an_estop_opens_stopped() {
    let folder = stored("stopped.marker.json");
    assert_eq!(state(&start_in(&folder).0), DeviceState::Estop);
}

#[test]
fn a_marker_that_cannot_be_read_still_latches() {
    for (text, reason) in [
        ("", "cannot be read"),
        (r#"{"format":1,"latch":nu"#, "cannot be read"),
        (r#"{"format":2,"unsettled":[]}"#, "later format 2"),
        (
            r#"{"format":2,"unsettled":{"laid out":"anew"}}"#,
            "later format 2",
        ),
    ] {
        assert_waits_for_a_person(&folder_with(text), reason);
    }
}

#[test]
fn an_estop_outlasts_a_restart_and_its_reset_does_too() {
    let folder = tempdir().unwrap();
    start_in(&folder).0.estop("test").unwrap();
    let (device, motor) = start_in(&folder);
    assert_eq!(
        (state(&device), motor.log()),
        (DeviceState::Estop, vec!["stop".into()])
    );
    reset(&device).run().unwrap();
    drop(device);
    assert_eq!(state(&start_in(&folder).0), DeviceState::Idle);
}

#[test]
fn a_device_that_ended_idle_or_with_a_proved_stop_starts_idle() {
    let folder = tempdir().unwrap();
    let (device, _) = start_in(&folder);
    write_speed(&device);
    drop(device);

    let (device, motor) = start_in(&folder);
    drop(stir(&device));
    motor.wait_for("run");
    drop(device);
    assert_eq!(motor.log(), ["run", "stop"]);
    assert_eq!(state(&start_in(&folder).0), DeviceState::Idle);
}

#[test]
fn an_exit_whose_stop_is_not_observed_leaves_a_latch() {
    let folder = tempdir().unwrap();
    let (device, motor) = start_in(&folder);
    motor.world().brake = Brake::Slips;
    drop(stir(&device));
    motor.wait_for("run");
    drop(device);
    assert_eq!(state(&start_in(&folder).0), DeviceState::Fault);
}

#[test]
fn the_marker_goes_by_itself_after_the_last_effect() {
    let folder = tempdir().unwrap();
    let (device, _) = start_in(&folder);
    write_speed(&device);
    eventually("the marker to go", || !marker(&folder).exists());
}

#[test]
fn a_marker_that_cannot_be_written_refuses_the_effect_and_never_the_stop() {
    let folder = tempdir().unwrap();
    let (device, motor) = start_in(&folder);
    fs::create_dir(marker(&folder)).unwrap();
    let request = device.control().unwrap().write(Stirrer::HEAT, 40.0);
    let refusal = request.approve(|_| true).unwrap().issue().unwrap_err();
    assert_says(&refusal, "restart marker");
    assert_eq!((state(&device), motor.log()), (DeviceState::Idle, vec![]));

    fs::remove_dir(marker(&folder)).unwrap();
    refusal.request.run().unwrap();
    drop(device);
    let (device, _) = start_in(&folder);
    fs::create_dir(marker(&folder)).unwrap();
    assert!(device.estop("test").unwrap().report().stopped);
}

#[test]
fn a_second_start_of_one_instrument_is_refused() {
    let folder = tempdir().unwrap();
    let first = start_in(&folder);
    let second = Motor::default()
        .under(Stirrer::default())
        .state(folder.path());
    assert_says(second.start().unwrap_err(), "already running");
    drop(first);
    start_in(&folder);
}
