use mhp::controlled::gates::{Disagreements, Recorded, Recording, check_requests};
use mhp::controlled::{Lane, RequestId};
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario};
use serde_json::{Value, json};

use crate::assert_fails;

fn check(requests: &[Recorded]) -> Result<(), Disagreements> {
    check_requests(&Rigol::declaration().compile().unwrap(), requests)
}

fn call(lane: Lane, name: &str, arguments: Value) -> Recorded {
    let (id, params) = (
        RequestId::fresh(),
        json!({"name": name, "arguments": arguments}),
    );
    Recorded {
        lane,
        timeout_ms: 500,
        message: json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}),
    }
}

fn identify() -> Recorded {
    call(Lane::Ordinary, "identify", json!({}))
}

#[test]
fn what_the_driver_sends_stays_inside_its_declaration() {
    let (recording, server) = (Recording::default(), FakeServer::new(Scenario::default()));
    let device = Rigol::over(recording.of(server.clone())).start().unwrap();
    let mut scope = device.untyped().control().unwrap();
    for (action, params) in [
        ("configure_channel", json!({"channel": 2, "enabled": true})),
        ("configure_cursors_current", json!({})),
        ("get_waveform", json!({"mode": "memory"})),
    ] {
        (scope, _) = scope.invoke_named(action, params).run().unwrap();
    }
    let _proof = device.estop("done").unwrap().observe().unwrap();

    let requests = recording.requests();
    let received: Vec<_> = server.requests().iter().map(|it| json!(it)).collect();
    assert!(requests.iter().map(|it| &it.message).eq(&received));
    assert!(requests.iter().any(|it| it.lane == Lane::Protective));
    assert_eq!(check(&requests), Ok(()));
}

#[test]
fn a_message_that_is_no_declared_request_fails() {
    for (key, value, words) in [
        ("id", json!(7), "32 lowercase hexadecimal"),
        ("id", json!("A".repeat(32)), "32 lowercase hexadecimal"),
        ("jsonrpc", json!("1.0"), "no JSON-RPC 2.0 request"),
        ("result", json!({}), "no JSON-RPC 2.0 request"),
        ("method", json!("resources/read"), "`resources/read`"),
        ("method", json!("tools/list"), "takes no parameters"),
        (
            "params",
            json!({"name": "identify", "_meta": {}}),
            "nothing else",
        ),
        (
            "params",
            json!({"name": "scpi_command"}),
            "no tool `scpi_command`",
        ),
    ] {
        let mut request = identify();
        request.message[key] = value;
        assert_fails(check(&[identify(), request]), words);
    }
}

#[test]
fn arguments_outside_the_tools_schema_fail() {
    for (arguments, words) in [
        (json!({}), "channel"),
        (json!({"channel": 5}), "channel"),
        (json!({"channel": "1"}), "channel"),
        (json!({"channel": 1, "label": "x"}), "label"),
    ] {
        let request = call(Lane::Ordinary, "configure_channel", arguments);
        assert_fails(check(&[request]), words);
    }
}

#[test]
fn a_limit_that_is_left_to_the_operator_refuses_nothing_here() {
    let request = call(Lane::Ordinary, "configure_timebase", json!({"scale": 0.5}));
    assert_eq!(check(&[request]), Ok(()));
}

#[test]
fn an_id_is_used_once() {
    let request = identify();
    assert_fails(check(&[request.clone(), request]), "request 2: the id");
}

#[test]
fn the_protective_lane_carries_only_the_stop_and_its_observation() {
    let protective = |name, arguments| call(Lane::Protective, name, arguments);
    let stop = protective("run_control", json!({"action": "stop"}));
    assert_eq!(check(&[stop, protective("get_status", json!({}))]), Ok(()));
    let mut discovery = protective("", json!({}));
    (discovery.message["method"], discovery.message["params"]) = (json!("tools/list"), json!({}));
    let run = protective("run_control", json!({"action": "run"}));
    for request in [run, protective("identify", json!({})), discovery] {
        assert_fails(check(&[request]), "the protective lane");
    }
}

#[test]
fn each_lane_is_held_to_its_own_timeout() {
    let mut scope = Rigol::declaration();
    (scope.request_timeout_ms, scope.stop_timeout_ms) = (500, 499);
    let contract = scope.compile().unwrap();
    let status = |lane| call(lane, "get_status", json!({}));
    let mut requests = [status(Lane::Ordinary), status(Lane::Protective)];
    assert_fails(check_requests(&contract, &requests), "`stop_timeout_ms`");
    (requests[0].timeout_ms, requests[1].timeout_ms) = (501, 499);
    assert_fails(check_requests(&contract, &requests), "`request_timeout_ms`");
}

#[test]
fn an_empty_recording_passes_nothing() {
    assert_fails(check(&[]), "empty");
}

#[test]
fn a_long_list_of_problems_is_cut_and_counted() {
    let problems = check(&vec![identify(); 151]).unwrap_err().0;
    assert_eq!(problems[100..], ["and 50 more"]);
}
