use std::io;
use std::thread;

use mhp::{Device, DeviceState, ErrorKind};
use serde_json::json;

use crate::rig::*;

#[test]
fn the_gate_checks_state_then_approval_then_interlocks_then_values_then_busy() {
    let (device, motor) = start(Stirrer::default());
    let by_name = device.untyped();
    let heat = |value| by_name.control().unwrap().write_named("heat", value);
    let confirmed = |value| match heat(value).approve(|_| true) {
        Ok(request) => refused(request.run()).1.kind(),
        Err(refusal) => refusal.error.kind(),
    };
    motor.world().lid = Lid::Open;
    device.estop("test").unwrap();
    assert_eq!(refused(heat(999).run()).1.kind(), ErrorKind::EStopActive);

    let job = reset(&device).run().unwrap().invoke(Stirrer::STIR, ());
    job.issue().unwrap().detach().unwrap();
    assert_eq!(
        refused(heat(999).run()).1.kind(),
        ErrorKind::ApprovalRequired
    );
    assert_eq!(confirmed(999), ErrorKind::InterlockOpen);
    motor.world().lid = Lid::Closed;
    assert_eq!(confirmed(999), ErrorKind::LimitViolation);
    assert_eq!(confirmed(40), ErrorKind::DeviceBusy);
    assert!(!motor.log().iter().any(|it| it.starts_with("heat")));
}

#[test]
fn a_bad_request_is_refused_with_its_code_and_sends_nothing() {
    let (device, motor) = start(Stirrer::default());
    let mut control = device.untyped().control().unwrap();
    for (name, value, kind) in [
        ("sped", json!(1), ErrorKind::UnknownName),
        ("speed", json!("fast"), ErrorKind::InvalidValue),
        ("speed", json!(100.5), ErrorKind::LimitViolation),
        ("speed", json!(50), ErrorKind::LimitViolation),
        ("firmware", json!(1), ErrorKind::Forbidden),
    ] {
        let error;
        (control, error) = refused(control.write_named(name, value).run());
        assert_eq!(error.kind(), kind, "{error}");
    }
    drop(control);
    let (_, error) = refused(
        device
            .control()
            .unwrap()
            .write(Stirrer::SPEED, f64::NAN)
            .run(),
    );
    assert_eq!(error.kind(), ErrorKind::InvalidValue);
    assert_eq!((motor.log(), state(&device)), (vec![], DeviceState::Idle));
}

#[test]
fn a_value_is_rounded_before_its_limits_are_checked() {
    let (device, motor) = start(Stirrer::default());
    let request = device.control().unwrap().write(Stirrer::SPEED, 100.2);
    assert_eq!(request.dry_run().unwrap().input, 100.0);
    request.run().unwrap();
    assert_eq!(motor.log(), ["speed 100"]);
}

#[test]
fn a_dry_run_reports_approval_and_busy_and_refuses_the_rest() {
    let (device, motor) = start(Stirrer::default());
    let (control, _) = stir(&device).detach().unwrap();
    motor.wait_for("run");

    let request = control.write(Stirrer::HEAT, 40.0);
    let obstacles = request.dry_run().unwrap().obstacles;
    assert!(obstacles.needs_approval);
    assert_says(obstacles.busy_now.unwrap(), "stir");
    motor.world().lid = Lid::Open;
    assert_eq!(
        request.dry_run().unwrap_err().kind(),
        ErrorKind::InterlockOpen
    );
    let request = request.abandon().write(Stirrer::SPEED, 50.0);
    assert_says(request.dry_run().unwrap_err(), "resonates");

    assert_eq!(motor.log(), ["run"]);
    assert_eq!(device.jobs().unwrap().len(), 1);
}

#[test]
fn an_interlock_that_is_false_or_unreadable_refuses_and_latches_nothing() {
    let (device, motor) = start(Stirrer::default());
    let dose = || {
        device
            .control()
            .unwrap()
            .invoke(Stirrer::DOSE, Dose { volume: 1.0 })
            .run()
    };
    for (lid, why) in [(Lid::Open, "reads false"), (Lid::Unreadable, "unplugged")] {
        motor.world().lid = lid;
        let (_, error) = refused(dose());
        assert_eq!(error.kind(), ErrorKind::InterlockOpen);
        assert_eq!(error.data()["interlock"], "lid_closed");
        assert_says(error, why);
    }
    motor.world().lid = Lid::Closed;
    assert_eq!(dose().unwrap().1, 1.0);
    assert_eq!(motor.log(), ["dose 1"]);
}

/// Holds a write at the gate, beside a running job, while `overtake` runs.
#[track_caller]
fn assert_voids_a_waiting_write(overtake: impl FnOnce(&Device<Stirrer>, &str)) {
    let validation = Hold::default();
    let (device, motor) = start(Stirrer::validating_at(&validation));
    let (control, job) = stir(&device).detach().unwrap();
    motor.wait_for("run");
    let write = thread::spawn(|| refused(control.write(Stirrer::SPEED, 13.0).run()));
    validation.wait_until_reached();
    overtake(&device, &job);
    eventually("an idle device", || state(&device) == DeviceState::Idle);
    validation.release();
    assert_eq!(write.join().unwrap().1.data()["reason"], "overtaken");
    assert!(!motor.world().is_on);
}

#[test]
fn a_waiting_write_that_a_stop_and_a_reset_overtake_never_runs() {
    assert_voids_a_waiting_write(|device, _| {
        device.estop("test").unwrap();
        // The write holds the `Control`, so the reset comes from another session.
        let reset = json!({"jsonrpc": "2.0", "id": 1, "method": "safety/reset"});
        device
            .serve(io::Cursor::new(format!("{reset}\n")), io::sink())
            .unwrap();
    });
}

#[test]
fn a_waiting_write_that_a_cancels_stop_overtakes_never_runs() {
    assert_voids_a_waiting_write(|device, job| {
        device.query("jobs/cancel", json!({"id": job})).unwrap();
    });
}

#[test]
fn an_effect_cannot_pass_as_a_query() {
    let (device, motor) = start(Stirrer::default());
    let error = device.query("settings/write", json!({"name": "speed", "value": 1}));
    assert_says(error.unwrap_err(), "control()");
    assert!(motor.log().is_empty());
}
