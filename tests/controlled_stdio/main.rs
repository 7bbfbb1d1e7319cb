//! The controlled MCP client over the owned child and its real pipes.

#[path = "../controlled/support.rs"]
mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::thread;

use libtest_mimic::{Arguments, Trial};
use mhp::controlled::stdio::{OwnedStdioTransport, OwnerState, StdioBudget};
use mhp::controlled::{Bridge, McpClientDriver, Peer};
use mhp::{Device, DeviceState, ErrorKind, Outcome};
use mhp_fixtures::rigol::{self, Rigol, Scenario, Step};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use support::*;
use tempfile::TempDir;

struct Rig {
    scope: Scope,
    bridge: Bridge,
    child: Arc<OwnedStdioTransport>,
    directory: TempDir,
}

fn private_directory() -> TempDir {
    let private = fs::Permissions::from_mode(0o700);
    tempfile::Builder::new()
        .permissions(private)
        .tempdir()
        .unwrap()
}

impl Rig {
    fn new(scenario: Scenario) -> Self {
        Self::within(StdioBudget::default(), scenario)
    }

    fn within(budget: StdioBudget, scenario: Scenario) -> Self {
        let directory = private_directory();
        scenario.save(&directory).unwrap();
        let child = Arc::new(OwnedStdioTransport::new(&directory, budget).unwrap());
        let bridge = Bridge::new(child.clone());
        Self {
            scope: start(&bridge, |_| {}),
            bridge,
            child,
            directory,
        }
    }

    fn once(tool: &str, step: Step) -> Self {
        Self::new(Scenario::default().once(tool, [step]))
    }

    fn await_held(&self) {
        wait_until(|| self.directory.path().join(Step::HELD_FILE).exists());
    }

    fn prove_stop(&self) {
        assert!(self.scope.estop("test").unwrap().report().stopped);
        assert!(has_proof(&self.scope));
    }

    /// No proof, no reset even on a person's word, and no second child.
    fn assert_lost_for_good(&self) {
        let first = self.child.child_id();
        assert!(!has_proof(&self.scope));
        wait_until(|| self.scope.status().unwrap().fault_reason.is_some());
        wait_until(|| self.child.state() == OwnerState::Closed);
        wait_until(|| reset(&self.scope, true).unwrap_err().kind() != ErrorKind::DeviceBusy);
        assert_says(reset(&self.scope, true).unwrap_err(), "no reset can reopen");
        assert!(self.scope.estop("again").is_err());
        assert!(attempt(&self.scope, "identify", json!({})).is_err());
        assert_eq!(
            (self.child.child_id(), self.bridge.pending()),
            (first, vec![])
        );
    }
}

fn all_sixteen_bindings_run_over_the_pipe() {
    let rig = Rig::new(Scenario::default());
    exercise_every_binding(&rig.scope);
    reset(&rig.scope, false).unwrap();
}

fn only_an_admitted_exchange_starts_the_child_and_shutdown_retires_it() {
    let rig = Rig::new(Scenario::default());
    attempt(&rig.scope, "configure_channel", json!({"channel": 5})).unwrap_err();
    assert_eq!(rig.child.state(), OwnerState::New);
    done(&rig.scope, "identify", json!({}));
    assert_eq!(rig.child.state(), OwnerState::Ready);
    drop(rig.scope);
    wait_until(|| rig.bridge.is_released());
}

fn an_idle_exit_revokes_the_proof_and_leaves_receipts_as_they_were() {
    let rig = Rig::new(Scenario::default());
    done(&rig.scope, "run_control", json!({"action": "run"}));
    rig.prove_stop();
    let jobs = rig.scope.jobs().unwrap();
    let child = Pid::from_raw(rig.child.child_id().unwrap() as i32).unwrap();
    kill_process(child, Signal::KILL).unwrap();
    wait_until(|| rig.child.loss().is_some());
    rig.assert_lost_for_good();
    assert_eq!(rig.scope.jobs().unwrap(), jobs);
}

fn a_failed_or_invalid_read_revokes_the_proof_and_fences() {
    for step in [Step::ToolError, Step::WrongId, Step::Text("{}".into())] {
        let rig = Rig::new(Scenario::default().after(1, "get_status", [step]));
        rig.prove_stop();
        rig.scope.read_named("trigger_status").unwrap_err();
        rig.assert_lost_for_good();
    }
}

fn an_invalid_result_of_a_read_only_action_fails_it_and_faults_the_device() {
    let rig = Rig::once("identify", Step::Text("ERROR".into()));
    assert_says(
        ends_as(Outcome::Failed, &rig.scope, "identify", json!({})),
        "error as text",
    );
    wait_until(|| rig.scope.status().unwrap().state == DeviceState::Fault);
    rig.assert_lost_for_good();
}

fn a_changed_discovery_fences() {
    let rig = Rig::once(
        "tools/list",
        Step::Set("/result/tools/0/name".into(), "other".into()),
    );
    assert_says(
        ends_as(Outcome::Failed, &rig.scope, "identify", json!({})),
        "not declared",
    );
    rig.assert_lost_for_good();
}

fn a_notice_of_changed_tools_revokes_the_proof_and_fences() {
    let notice = json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"});
    let steps = [Step::Set(String::new(), notice)];
    let rig = Rig::new(Scenario::default().after(1, "get_status", steps));
    rig.prove_stop();
    assert_says(
        rig.scope.read_named("trigger_status").unwrap_err(),
        "changed its tools",
    );
    rig.assert_lost_for_good();
}

fn spent_ids_refuse_an_effect_unsent_and_leave_two_proved_stops() {
    // The handshake, discovery, one call and the four that are reserved.
    let budget = StdioBudget {
        identities: 7,
        ..StdioBudget::default()
    };
    let rig = Rig::within(budget, Scenario::default());
    let run = || json!({"action": "run"});
    done(&rig.scope, "run_control", run());
    let refusal = ends_as(Outcome::Failed, &rig.scope, "run_control", run());
    assert_says(refusal, "`identities` are spent");
    assert_eq!(rig.scope.status().unwrap().state, DeviceState::Idle);
    rig.prove_stop();
    rig.prove_stop();
    assert_says(
        rig.scope.estop("third").unwrap_err(),
        "`identities` are spent",
    );
    assert!(!has_proof(&rig.scope));
}

fn a_child_that_exits_after_an_effect_proves_nothing() {
    let rig = Rig::once("run_control", Step::Exit);
    ends_as(
        Outcome::Unknown,
        &rig.scope,
        "run_control",
        json!({"action": "run"}),
    );
    rig.assert_lost_for_good();
}

fn a_cancel_in_flight_is_unknown_and_fences() {
    let rig = Rig::once("get_waveform", Step::Hold);
    thread::scope(|threads| {
        threads.spawn(|| ends_as(Outcome::Unknown, &rig.scope, "get_waveform", json!({})));
        rig.await_held();
        let id = rig.scope.jobs().unwrap().pop().unwrap().id;
        rig.scope.query("jobs/cancel", json!({"id": id})).unwrap();
    });
    rig.assert_lost_for_good();
}

fn a_stop_passes_a_held_call_and_a_healthy_child_settles_it_afterwards() {
    let rig = Rig::once("run_control", Step::Hold);
    thread::scope(|threads| {
        let job = threads.spawn(|| attempt(&rig.scope, "run_control", json!({"action": "run"})));
        rig.await_held();
        assert!(!rig.scope.estop("test").unwrap().report().stopped);
        assert_eq!(job.join().unwrap().unwrap().outcome, Outcome::Unknown);
    });
    fs::remove_file(rig.directory.path().join(Step::HELD_FILE)).unwrap();
    wait_until(|| has_proof(&rig.scope));
    reset(&rig.scope, false).unwrap();
    assert_eq!(rig.scope.read_named("trigger_status").unwrap(), "STOP");
}

fn with_no_stop_declared_a_person_resets_a_child_that_has_not_started() {
    let directory = private_directory();
    let child = Arc::new(OwnedStdioTransport::new(&directory, StdioBudget::default()).unwrap());
    let mut declaration = Rigol::declaration();
    (declaration.safety, declaration.request_timeout_ms) = (None, 30_000);
    let builder = Device::builder(McpClientDriver::new(declaration.compile().unwrap()));
    let scope = builder
        .link(Bridge::new(child.clone()))
        .start()
        .unwrap()
        .untyped();
    _ = scope.estop("test");
    assert_eq!(scope.status().unwrap().state, DeviceState::Estop);
    assert_eq!(
        reset(&scope, false).unwrap_err().kind(),
        ErrorKind::ApprovalRequired
    );
    reset(&scope, true).unwrap();
    assert_eq!(child.state(), OwnerState::New);
    done(&scope, "identify", json!({}));
}

fn close_revokes_the_proof_at_once() {
    let rig = Rig::new(Scenario::default());
    rig.prove_stop();
    rig.bridge.close();
    rig.assert_lost_for_good();
}

fn main() {
    rigol::enter_child();
    macro_rules! trials {
        ($($test:ident,)+) => {
            vec![$(Trial::test(stringify!($test), || { $test(); Ok(()) })),+]
        };
    }
    let trials = trials![
        all_sixteen_bindings_run_over_the_pipe,
        only_an_admitted_exchange_starts_the_child_and_shutdown_retires_it,
        an_idle_exit_revokes_the_proof_and_leaves_receipts_as_they_were,
        a_failed_or_invalid_read_revokes_the_proof_and_fences,
        an_invalid_result_of_a_read_only_action_fails_it_and_faults_the_device,
        a_changed_discovery_fences,
        a_notice_of_changed_tools_revokes_the_proof_and_fences,
        spent_ids_refuse_an_effect_unsent_and_leave_two_proved_stops,
        a_child_that_exits_after_an_effect_proves_nothing,
        a_cancel_in_flight_is_unknown_and_fences,
        a_stop_passes_a_held_call_and_a_healthy_child_settles_it_afterwards,
        with_no_stop_declared_a_person_resets_a_child_that_has_not_started,
        close_revokes_the_proof_at_once,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
