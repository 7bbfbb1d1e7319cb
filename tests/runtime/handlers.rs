//! The runtime, not the handler's word, decides what happened.

use std::sync::mpsc;

use mhp::record::JobState;
use mhp::{Control, DeviceState, ErrorKind, Fault, Job, Outcome};

use crate::rig::*;

type Script = fn(Control<Link>, &Job) -> Result<f64, Fault>;

#[track_caller]
fn assert_faults_and_stops(mishap: Option<Mishap>, script: Script, reason: &str) {
    let (device, motor) = start(Stirrer::running(script));
    motor.world().mishap = mishap;
    let lost = fenced(device.control().unwrap().invoke(Stirrer::STIR, ()).run());
    assert_eq!(lost.cause().kind(), ErrorKind::DeviceFault);
    assert_eq!(lost.receipt().unwrap().outcome, Outcome::Unknown);
    let status = device.status().unwrap();
    assert_eq!(status.state, DeviceState::Fault);
    assert_says(status.fault_reason.unwrap(), reason);
    let job = &device.jobs().unwrap()[0];
    assert_eq!(
        (job.state, job.outcome),
        (JobState::Failed, Some(Outcome::Unknown))
    );
    assert_eq!(motor.log(), ["run", "stop"]);
}

#[track_caller]
fn assert_fails_cleanly(mishap: Option<Mishap>, script: Script, reason: &str) {
    let (device, motor) = start(Stirrer::running(script));
    motor.world().mishap = mishap;
    let (control, error) = refused(device.control().unwrap().invoke(Stirrer::STIR, ()).run());
    assert_says(error, reason);
    let job = &device.jobs().unwrap()[0];
    assert_eq!((job.state, job.outcome), (JobState::Failed, None));
    control.write(Stirrer::SPEED, 1.0).run().unwrap();
    assert_eq!(motor.log(), ["speed 1"]);
}

#[test]
fn a_refusal_after_an_effect_is_an_unknown_outcome() {
    let script: Script = |link, _| send(link, "run").and(Err(Fault::rejected("too viscous")));
    assert_faults_and_stops(None, script, "too viscous");
}

#[test]
fn a_panic_after_an_effect_is_an_unknown_outcome() {
    assert_faults_and_stops(
        None,
        |link, _| send(link, "run").map(|_| panic!("oops")),
        "oops",
    );
}

#[test]
fn a_lost_reply_faults_even_if_the_handler_swallows_it() {
    let script: Script = |link, _| Ok(send(link, "run").map_or(1.0, |_| 2.0));
    assert_faults_and_stops(Some(Mishap::LoseReply), script, "no reply");
}

#[test]
fn a_result_that_is_not_json_is_an_unknown_outcome_after_an_effect() {
    assert_faults_and_stops(None, |link, _| send(link, "run").map(|_| f64::NAN), "NaN");
}

#[test]
fn a_refusal_before_any_effect_latches_nothing() {
    assert_fails_cleanly(None, |_, _| Err(Fault::invalid("no vessel")), "no vessel");
}

#[test]
fn a_panic_before_any_effect_latches_nothing() {
    assert_fails_cleanly(None, |_, _| panic!("oops"), "oops");
}

#[test]
fn a_first_effect_that_the_instrument_rejects_latches_nothing() {
    assert_fails_cleanly(
        Some(Mishap::Reject),
        |link, _| send(link, "run").map(|_| 0.0),
        "E07",
    );
}

#[test]
fn a_result_outside_its_shape_is_never_served() {
    #[derive(mhp::Schema, serde::Serialize, serde::Deserialize, Debug)]
    struct Report {
        #[schema(max_len = 2)]
        peaks: Vec<u8>,
    }
    #[derive(mhp::Device, Default)]
    #[device(class = "stirrer", link = Link)]
    struct Chatty {
        #[action(run = |_, link, _| send(link, "run").map(|_| Report { peaks: vec![1, 2, 3] }))]
        scan: mhp::Action<(), Report>,
    }
    let device = Motor::default()
        .under(Chatty::default())
        .simulated()
        .start()
        .unwrap();
    let lost = fenced(device.control().unwrap().invoke(Chatty::SCAN, ()).run());
    assert_says(lost, "broke its own shape");
    assert!(device.jobs().unwrap()[0].result.is_null());
}

#[test]
fn a_link_that_outlives_its_handler_sends_nothing() {
    let (keep, kept) = mpsc::channel();
    let (device, motor) = start(Stirrer::running(move |link, _| {
        Ok(keep.send(link).map(|()| 0.0).unwrap())
    }));
    device
        .control()
        .unwrap()
        .invoke(Stirrer::STIR, ())
        .run()
        .unwrap();
    assert!(send(kept.recv().unwrap(), "run").is_err());
    assert!(motor.log().is_empty());
}
