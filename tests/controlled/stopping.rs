//! Timeouts, cancels, the stop, its proof and the reset.

use std::thread;

use mhp::controlled::Lane::{Ordinary, Protective};
use mhp::controlled::McpClientDriver;
use mhp::{Device, DeviceState, ErrorKind, Outcome};
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario, Step};
use serde_json::json;

use crate::rig::{Rig, once, run, set_in_text};
use crate::support::{assert_says, attempt, done, ends_as, reset, wait_until};

const STOP_AND_LOOK: [&str; 2] = ["run_control", "get_status"];

/// A scope whose requests time out after a second.
fn impatient(scenario: Scenario) -> Rig {
    let rig = Rig::with(scenario, |it| it.request_timeout_ms = 1000);
    done(&rig.scope, "identify", json!({}));
    rig
}

#[test]
fn a_stop_is_the_declared_command_and_a_fresh_observation() {
    let rig = Rig::healthy();
    done(&rig.scope, "run_control", run());
    let stop = rig.scope.estop("test").unwrap();
    assert!(stop.report().stopped);
    assert_eq!(rig.calls(Protective)[0].1, json!({"action": "stop"}));
    assert_eq!(rig.tools(Protective), STOP_AND_LOOK);
    stop.observe().unwrap();
    let latched = attempt(&rig.scope, "identify", json!({})).unwrap_err();
    assert_eq!(latched.kind(), ErrorKind::EStopActive);
}

#[test]
fn an_ordinary_stop_proves_nothing() {
    let rig = Rig::healthy();
    done(&rig.scope, "run_control", json!({"action": "stop"}));
    assert_eq!(
        rig.scope.query("safety/observe", json!({})).unwrap()["stopped"],
        false
    );
}

#[test]
fn a_successful_looking_reply_is_no_evidence_and_there_is_one_retry() {
    let mut scenario = Scenario::default().after(
        1,
        "run_control",
        [Step::Text("Sent :STOP. Trigger status: STOP".into())],
    );
    scenario.ignores_stop = true;
    let rig = Rig::new(scenario);
    done(&rig.scope, "run_control", run());
    assert!(!rig.scope.estop("test").unwrap().report().stopped);
    assert_eq!(rig.tools(Protective), STOP_AND_LOOK.repeat(2));
    assert_eq!(
        reset(&rig.scope, false).unwrap_err().kind(),
        ErrorKind::ApprovalRequired
    );
    reset(&rig.scope, true).unwrap();
}

#[test]
fn a_failed_protective_exchange_ends_the_attempt() {
    for (tool, sent) in [("run_control", 1), ("get_status", 2)] {
        let rig = Rig::new(once(tool, [Step::ToolError]));
        assert!(!rig.scope.estop("test").is_ok_and(|it| it.report().stopped));
        assert_eq!(rig.tools(Protective), STOP_AND_LOOK[..sent]);
        assert_eq!((rig.state(), rig.has_proof()), (DeviceState::Estop, false));
    }
}

#[test]
fn a_declaration_without_a_stop_latches_and_proves_nothing() {
    let mut declaration = Rigol::declaration();
    declaration.safety = None;
    let driver = McpClientDriver::new(declaration.compile().unwrap());
    let scope = Device::builder(driver).link(FakeServer::default());
    let scope = scope.start().unwrap();
    assert_says(scope.estop("test").unwrap_err(), "has no stop");
    assert_eq!(scope.status().unwrap().state, DeviceState::Estop);
}

#[test]
fn a_read_that_supersedes_the_observation_earns_one_retry_and_no_more() {
    for superseded in [1, 2] {
        // The stop's observations are the first and third calls; the others are the reads.
        let scenario = (0..superseded).fold(Scenario::default(), |it, nth| {
            it.after(2 * nth, "get_status", [Step::Run, Step::Hold])
        });
        let rig = Rig::new(scenario);
        thread::scope(|threads| {
            let stop = threads.spawn(|| rig.scope.estop("test").unwrap().report().stopped);
            for _ in 0..superseded {
                rig.await_held();
                rig.scope.read_named("trigger_status").unwrap();
                rig.server.release();
            }
            assert_eq!(stop.join().unwrap(), superseded == 1);
        });
        assert_eq!(rig.tools(Protective), STOP_AND_LOOK.repeat(2));
    }
}

#[test]
fn the_stop_passes_a_held_effect_proves_nothing_and_is_sent_again_behind_it() {
    let rig = Rig::new(once("run_control", [Step::Hold]));
    let job = rig
        .scope
        .control()
        .unwrap()
        .invoke_named("run_control", run())
        .issue()
        .unwrap();
    rig.await_held();
    let stop = rig.scope.estop("test").unwrap();
    assert!(!stop.report().stopped);
    assert_eq!(rig.tools(Protective), ["run_control"]);
    let fenced = job.settle().unwrap_err();
    assert!(stop.observe().is_err());

    rig.server.release();
    wait_until(|| rig.has_proof());
    assert_eq!(
        rig.tools(Protective),
        ["run_control", "run_control", "get_status"]
    );
    let control = fenced
        .recover_without_outcome(stop.observe().unwrap())
        .unwrap();
    control.reset().run().unwrap();
    assert_eq!(rig.scope.read_named("trigger_status").unwrap(), "STOP");
}

#[test]
fn a_pending_read_forbids_a_proof_too() {
    let rig = Rig::new(once("get_status", [Step::Hold]));
    thread::scope(|threads| {
        let read = threads.spawn(|| rig.scope.read_named("trigger_status"));
        rig.await_held();
        let stop = rig.scope.estop("test").unwrap();
        assert!(!stop.report().stopped);
        rig.server.release();
        read.join().unwrap().unwrap();
        stop.observe().unwrap();
    });
}

#[test]
fn a_stop_between_a_prerequisite_and_its_effect_keeps_the_effect_from_leaving() {
    let rig = Rig::new(once("get_status", [Step::Hold]));
    let request = rig
        .scope
        .control()
        .unwrap()
        .invoke_named("get_waveform", json!({"mode": "memory"}));
    let job = request.issue().unwrap();
    rig.await_held();
    rig.scope.estop("test").unwrap();
    rig.server.release();
    assert_eq!(job.settle().unwrap().outcome(), Outcome::Cancelled);
    wait_until(|| reset(&rig.scope, false).is_ok());
    done(&rig.scope, "identify", json!({}));
    assert_eq!(rig.tools(Ordinary), ["get_status", "identify"]);
}

#[test]
fn a_timed_out_effect_stays_owned_until_it_retires_and_its_late_result_grants_nothing() {
    let rig = impatient(once("get_waveform", [Step::Hold]));
    assert_says(
        ends_as(Outcome::Unknown, &rig.scope, "get_waveform", json!({})),
        "in time",
    );
    assert_eq!(rig.bridge.pending(), [rig.server.requests()[2].id]);
    assert!(!rig.has_proof());
    assert_eq!(
        reset(&rig.scope, true).unwrap_err().kind(),
        ErrorKind::DeviceBusy
    );

    rig.server.release();
    wait_until(|| rig.has_proof());
    reset(&rig.scope, false).unwrap();
    assert_eq!(rig.bridge.pending(), []);
    assert_eq!(rig.tools(Ordinary), ["identify", "get_waveform"]);
    let next = done(&rig.scope, "get_waveform", json!({}));
    let uri = next["artifact_ref"]["uri"].as_str().unwrap();
    let abandoned = json!({"path": format!("{}/1", uri.strip_suffix("/2").unwrap())});
    assert!(rig.scope.query("resources/read", abandoned).is_err());
}

#[test]
fn a_lane_that_holds_an_abandoned_read_is_busy_until_that_retires() {
    let rig = impatient(once("get_status", [Step::Hold]));
    ends_as(Outcome::Failed, &rig.scope, "get_status", json!({}));
    assert_says(
        ends_as(Outcome::Failed, &rig.scope, "run_control", run()),
        "lane is busy",
    );
    assert_eq!(rig.state(), DeviceState::Idle);
    rig.server.release();
    wait_until(|| rig.bridge.pending().is_empty());
    done(&rig.scope, "run_control", run());
}

#[test]
fn a_silent_peer_does_not_hold_the_stop_past_its_deadline() {
    for tool in STOP_AND_LOOK {
        let rig = Rig::with(once(tool, [Step::Hold]), |it| it.stop_timeout_ms = 500);
        let report = rig
            .scope
            .estop("test")
            .map(|it| it.report().stop_error.clone());
        assert_says(format!("{report:?}"), "did not answer in time");
        assert_says(rig.scope.estop("again").unwrap_err(), "lane is busy");
        assert_eq!(rig.bridge.pending().len(), 1);
        rig.server.release();
        wait_until(|| rig.bridge.pending().is_empty());
        assert!(rig.scope.estop("once more").unwrap().report().stopped);
    }
}

#[test]
fn cancelling_a_dispatched_call_is_unknown_only_for_an_effect_and_publishes_nothing() {
    for (action, outcome) in [
        ("get_waveform", Outcome::Unknown),
        ("get_screenshot", Outcome::Cancelled),
    ] {
        let rig = Rig::new(once(action, [Step::Hold]));
        thread::scope(|threads| {
            threads.spawn(|| ends_as(outcome, &rig.scope, action, json!({})));
            rig.await_held();
            let id = rig.scope.jobs().unwrap().pop().unwrap().id;
            rig.scope.query("jobs/cancel", json!({"id": id})).unwrap();
        });
        assert_eq!((rig.bridge.pending().len(), rig.has_proof()), (1, false));
    }
}

#[test]
fn a_later_contrary_observation_on_either_lane_revokes_the_proof() {
    for is_protective in [true, false] {
        let contrary = [set_in_text("/trigger_status", "RUN")];
        let rig = Rig::new(
            Scenario::default()
                .after(1, "get_status", contrary.clone())
                .after(2, "get_status", contrary),
        );
        let stop = rig.scope.estop("test").unwrap();
        assert!(rig.has_proof());
        match is_protective {
            true => assert!(stop.observe().is_err()),
            false => assert_eq!(rig.scope.read_named("trigger_status").unwrap(), "RUN"),
        }
        assert!(!rig.has_proof());
    }
}

#[test]
fn a_revoked_proof_recovers_nothing() {
    let rig = Rig::new(once("run_control", [Step::Lose]));
    let job = rig
        .scope
        .control()
        .unwrap()
        .invoke_named("run_control", run());
    let fenced = job.issue().unwrap().settle().unwrap_err();
    let proof = rig.scope.estop("test").unwrap().observe().unwrap();
    rig.scope.read_named("trigger_status").unwrap();
    assert_says(
        fenced.recover_without_outcome(proof).unwrap_err().cause(),
        "no longer stands",
    );
}

#[test]
fn a_reset_proves_the_stop_afresh() {
    let rig = Rig::new(Scenario::default().after(1, "get_status", [Step::ToolError]));
    assert!(rig.scope.estop("test").unwrap().report().stopped);
    assert_eq!(
        reset(&rig.scope, false).unwrap_err().kind(),
        ErrorKind::ApprovalRequired
    );
    reset(&rig.scope, false).unwrap();
    assert_eq!(rig.tools(Protective), STOP_AND_LOOK.repeat(3));
    assert_eq!(
        (rig.state(), rig.calls(Ordinary)),
        (DeviceState::Idle, vec![])
    );
}

#[test]
fn a_reset_spends_the_proof_so_a_later_contrary_reading_is_only_a_reading() {
    let contrary = [set_in_text("/trigger_status", "RUN")];
    let rig = Rig::new(Scenario::default().after(2, "get_status", contrary));
    assert!(rig.scope.estop("test").unwrap().report().stopped);
    reset(&rig.scope, false).unwrap();
    assert!(!rig.has_proof());
    assert_eq!(rig.scope.read_named("trigger_status").unwrap(), "RUN");
    assert_eq!(rig.state(), DeviceState::Idle);
}
