//! The fixture behind the stock loader, gate and server.

use std::collections::HashSet;
use std::io::{self, Write};
use std::thread;

use mhp::client::ArtifactLimits;
use mhp::controlled::{Lane, McpClientDriver, Method};
use mhp::driver::Risk;
use mhp::record::JobState;
use mhp::{Device, ErrorKind};
use mhp_fixtures::rigol::{FakeServer, Rigol, Step};
use serde_json::{Value, json};

use crate::rig::{Rig, once, run};
use crate::support::{Session, assert_says, attempt, done, exercise_every_binding, wait_until};

#[test]
fn all_sixteen_bindings_run_and_every_request_stays_inside_the_declaration() {
    let rig = Rig::healthy();
    exercise_every_binding(&rig.scope);
    let requests = rig.server.requests();
    let ids: HashSet<_> = requests.iter().map(|it| it.id).collect();
    assert_eq!(ids.len(), requests.len());
    let lists: Vec<_> = requests
        .iter()
        .map(|it| it.method == Method::ListTools)
        .collect();
    assert!(lists[0] && !lists[1..].contains(&true));
    let called: HashSet<_> = rig.tools(Lane::Ordinary).into_iter().collect();
    let declared = Rigol::declaration().tools.into_iter().map(|it| it.name);
    assert_eq!((called.len(), called), (13, declared.collect()));
    assert_eq!(rig.tools(Lane::Protective), ["run_control", "get_status"]);
}

#[test]
fn raw_scpi_and_undeclared_parameters_never_reach_the_peer() {
    let rig = Rig::healthy();
    let raw = attempt(&rig.scope, "scpi_command", json!({"command": "*IDN?"}));
    assert_eq!(raw.unwrap_err().kind(), ErrorKind::UnknownName);
    for key in ["tool", "command", "path", "url"] {
        let error = attempt(&rig.scope, "get_waveform", json!({key: "x"})).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidValue);
    }
    assert!(rig.server.requests().is_empty());
}

#[test]
fn a_device_without_an_injected_peer_or_with_an_address_is_refused() {
    let native = Device::builder(McpClientDriver::new(
        Rigol::declaration().compile().unwrap(),
    ));
    assert_says(
        native.start().unwrap_err(),
        "opens no connection of its own",
    );
    let server = FakeServer::default();
    let addressed = Rigol::over(server.clone()).address("serial:nothing");
    assert_says(addressed.start().unwrap_err(), "takes no address");
    assert!(server.requests().is_empty());
}

#[test]
fn the_device_says_that_it_is_simulated_and_a_peer_serves_one_device() {
    let rig = Rig::healthy();
    let hello = rig.scope.query("initialize", json!({})).unwrap();
    assert_eq!(hello["capabilities"]["simulated"], true);
    assert_says(
        Rigol::over(rig.bridge.clone()).start().unwrap_err(),
        "already serves",
    );
}

#[test]
fn risk_and_approval_are_the_stock_gates() {
    let rig = Rig::with(Default::default(), |it| it.commands[2].risk = Risk::R3);
    let error = attempt(&rig.scope, "run_control", run()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ApprovalRequired);
    assert!(rig.server.requests().is_empty());
    let request = rig
        .scope
        .control()
        .unwrap()
        .invoke_named("run_control", run());
    request.approve(|_| true).unwrap().run().unwrap();
    done(&rig.scope, "configure_timebase", json!({}));
}

#[test]
fn a_replay_gives_the_original_receipt_and_descriptor_with_no_new_call() {
    let rig = Rig::healthy();
    let mut session = Session::of(&rig.scope);
    let id = session.ask("commands/open", json!({}))["result"]["commandId"].take();
    let request = json!({"name": "get_waveform", "commandId": id});
    let mut result = session.invoke(request.clone());
    let path = json!({"path": result["artifact_ref"]["uri"]});
    let mut witness = || {
        let receipt = session.ask("commands/reconcile", json!({"commandId": id}));
        let stored = session.ask("resources/read", path.clone());
        let replay = session.ask("actions/invoke", request.clone())["result"].take();
        assert_eq!(replay["replayed"], true);
        (receipt, stored, replay["job"].clone())
    };
    let first = witness();
    assert_eq!(first.2["result"], result);
    assert_eq!(
        first.0["result"]["receipt"]["artifacts"],
        json!([result["artifact_ref"].take()])
    );
    assert_eq!(witness(), first);
    assert_eq!(rig.tools(Lane::Ordinary), ["get_waveform"]);
}

#[test]
fn another_session_cannot_read_an_artifact() {
    let rig = Rig::healthy();
    let mut owner = Session::of(&rig.scope);
    let image = owner.invoke(json!({"name": "get_screenshot"}));
    let path = json!({"path": image["image_ref"]["uri"]});
    let foreign = Session::of(&rig.scope).ask("resources/read", path.clone());
    assert_eq!(foreign["error"]["code"], -32040);
    assert!(rig.scope.query("resources/read", path.clone()).is_err());
    assert_ne!(
        owner.ask("resources/read", path)["result"]["base64"],
        Value::Null
    );
}

#[test]
fn the_end_of_a_session_frees_its_artifacts_even_those_still_to_come() {
    for is_held in [false, true] {
        let server = FakeServer::new(once(
            "get_screenshot",
            Vec::from_iter(is_held.then_some(Step::Hold)),
        ));
        let mut declaration = Rigol::declaration();
        declaration.request_timeout_ms = 30_000;
        let limits = ArtifactLimits {
            grants: 2,
            ..ArtifactLimits::default()
        };
        let builder = Device::builder(McpClientDriver::new(declaration.compile().unwrap()));
        let scope = builder
            .link(server.clone())
            .artifacts(limits)
            .start()
            .unwrap()
            .untyped();
        let ours = done(&scope, "get_cursor_values", json!({}));
        let has_ended = || {
            let jobs = scope.jobs().unwrap();
            jobs.len() == 2 && jobs[1].state == JobState::Done
        };

        let (input, mut requests) = io::pipe().unwrap();
        thread::scope(|threads| {
            threads.spawn(|| scope.serve(input, io::sink()).unwrap());
            let params = json!({"name": "get_screenshot"});
            let call =
                json!({"jsonrpc": "2.0", "id": 1, "method": "actions/invoke", "params": params});
            writeln!(requests, "{call}").unwrap();
            wait_until(|| server.held() == 1 || has_ended());
            drop(requests);
        });
        server.release();
        wait_until(has_ended);

        done(&scope, "get_screenshot", json!({}));
        let path = json!({"path": ours["artifact_ref"]["uri"]});
        scope.query("resources/read", path).unwrap();
    }
}

#[test]
fn the_package_keeps_the_sources_pin_and_licence() {
    let notice = Rig::healthy()
        .scope
        .query("resources/read", json!({"path": "SOURCE.md"}));
    let (notice, pin) = (notice.unwrap(), Rigol::declaration().source);
    for part in [
        &pin.path,
        &pin.commit,
        &pin.sha256,
        "Permission is hereby granted",
    ] {
        assert_says(&notice["text"], part);
    }
}
