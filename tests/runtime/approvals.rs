use std::fs;
use std::time::Duration;

use mhp::methods::{Draft, MethodRef};
use mhp::{ErrorKind, Package};
use serde_json::json;

use crate::rig::*;

#[test]
fn a_person_sees_the_resolved_request_and_the_receipt_carries_their_approval() {
    let (device, motor) = start(Stirrer::default());
    let mut shown = None;
    let request = device.control().unwrap().write(Stirrer::SPEED, 10.1);
    let approved = request.approve(|preview| shown.replace(preview.clone()).is_none());
    let retired = approved.unwrap().issue().unwrap().settle().unwrap();
    let (shown, receipt) = (shown.unwrap(), retired.receipt().unwrap());
    assert_eq!(shown.to_string(), "set speed to 10.0 on stirrer");
    assert_eq!((receipt.approved, &receipt.digest), (true, &shown.digest));
    assert_eq!(motor.log(), ["speed 10"]);
}

#[test]
fn a_person_who_says_no_leaves_the_request_unapproved() {
    let (device, motor) = start(Stirrer::default());
    let request = device.untyped().control().unwrap().write_named("heat", 40);
    let changed_mind = request.approve(|_| true).unwrap().approve(|_| false);
    let (_, error) = refused(changed_mind.err().unwrap().request.run());
    assert_eq!(error.kind(), ErrorKind::ApprovalRequired);
    assert!(motor.log().is_empty());
}

#[test]
fn a_refusal_does_not_spend_an_approval() {
    let (device, motor) = start(Stirrer::default());
    let request = device.control().unwrap().write(Stirrer::HEAT, 40.0);
    let approved = request.approve(|_| true).unwrap();
    motor.world().lid = Lid::Open;
    let refusal = approved.issue().unwrap_err();
    assert_eq!(refusal.error.kind(), ErrorKind::InterlockOpen);
    motor.world().lid = Lid::Closed;
    refusal.request.run().unwrap();
    assert_eq!(motor.log(), ["heat 40"]);
}

#[test]
fn an_approval_expires() {
    let motor = Motor::default();
    let builder = motor.under(Stirrer::default()).simulated();
    let device = builder
        .approvals_expire_after(Duration::ZERO)
        .start()
        .unwrap();
    let request = device.control().unwrap().write(Stirrer::HEAT, 40.0);
    assert_says(
        refused(request.approve(|_| true).unwrap().run()).1,
        "expired",
    );
    assert!(motor.log().is_empty());
}

#[test]
fn a_stop_revokes_an_approval() {
    let (device, _) = start(Stirrer::default());
    device.estop("test").unwrap();
    let approved = reset(&device).approve(|_| true).unwrap();
    device.estop("again").unwrap();
    assert_says(refused(approved.run()).1, "revoked");
}

#[test]
fn an_approval_covers_the_method_and_overrides_that_were_shown() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("DEVICE.md"), card_with("")).unwrap();
    let motor = Motor::default();
    let builder = motor.under(Stirrer::default()).simulated();
    let device = builder
        .package(Package::open(folder.path()).unwrap())
        .start()
        .unwrap();
    let save = |volume| {
        let draft = Draft::new("rinse", Dose { volume }).compounds(["water"]);
        device.methods().save(Stirrer::DOSE, draft).unwrap()
    };
    let rinse = || MethodRef::new("rinse");
    let approve = || {
        let request = device
            .untyped()
            .control()
            .unwrap()
            .invoke_named("dose", json!({}));
        request.method(rinse()).approve(|_| true).unwrap()
    };

    save(1.0);
    let approved = approve();
    save(9.0);
    assert_says(refused(approved.run()).1, "differs");
    let overridden = approve().method(rinse().with("volume", 5));
    assert_says(refused(overridden.run()).1, "differs");
    assert_says(refused(approve().project("other").run()).1, "differs");
    approve().run().unwrap();
    assert_eq!(motor.log(), ["dose 9"]);
}

#[test]
fn a_package_raises_an_approval_by_name_or_by_risk() {
    for rules in [
        package("", "settings: [{name: speed, approval: confirm}]"),
        package("", "settings: [{name: speed, risk: R3}]"),
        package("risk: R3", "{}"),
    ] {
        let builder = Motor::default().under(Stirrer::default()).package(rules);
        let control = builder.simulated().start().unwrap().control().unwrap();
        let (control, error) = refused(control.write(Stirrer::SPEED, 1.0).run());
        assert_eq!(error.kind(), ErrorKind::ApprovalRequired);
        control
            .write(Stirrer::SPEED, 1.0)
            .approve(|_| true)
            .unwrap()
            .run()
            .unwrap();
    }
}

#[test]
fn a_risky_real_device_starts_only_with_a_review_record() {
    let folder = tempfile::tempdir().unwrap();
    let real = |card, descriptor| {
        let builder = Motor::default().under(Stirrer::default());
        builder
            .package(package(card, descriptor))
            .state(folder.path())
    };
    let risky_action = "actions: [{name: dose, risk: R2}]";
    let review = "reviewed_by: {reviewer: safety officer, date: 2026-10-01, scope: hardware}";
    assert_says(real("risk: R2", "{}").start().unwrap_err(), "reviewed_by");
    assert_says(real("", risky_action).start().unwrap_err(), "reviewed_by");
    real("risk: R1", "{}").start().unwrap();
    real(review, risky_action).start().unwrap();
    real("", risky_action).simulated().start().unwrap();
}
