//! The shape of each method's reply.

use serde_json::json;

use crate::rig::{Client, speed, start, with};

#[test]
fn initialize_advertises_command_ids_and_observed_stops() {
    let (device, _) = start();
    let hello = Client::of(&device).ok("initialize", json!({}));
    assert_eq!(hello["protocolVersion"], "2026-09-12");
    assert_eq!(hello["device"]["class"], "stirrer");
    for (capability, has) in [
        ("commandIds", true),
        ("observedStop", true),
        ("methods", false),
    ] {
        assert_eq!(hello["capabilities"][capability], has);
    }
}

#[test]
fn a_caller_without_command_ids_sees_only_the_shared_wire() {
    let (device, _) = start();
    let written = Client::of(&device).ok("settings/write", speed(30));
    assert_eq!(written, json!({"ok": true, "name": "speed", "value": 30}));
}

#[test]
fn each_refusal_has_its_code() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let limit = client.fails(-32010, "settings/write", speed(-1));
    assert_eq!(limit["data"]["min"], 0);
    client.fails(-32014, "settings/write", speed("fast"));
    client.fails(-32014, "settings/write", json!({"name": "speed"}));
    client.fails(
        -32014,
        "actions/invoke",
        json!({"name": "stir", "params": {"x": 1}}),
    );
    client.fails(
        -32012,
        "actions/invoke",
        json!({"name": "kick", "approved": false}),
    );
    let typo = client.fails(
        -32040,
        "settings/write",
        json!({"name": "sped", "value": 1}),
    );
    assert!(typo["message"].as_str().unwrap().contains("`speed`"));
    client.fails(-32602, "settings/write", json!({"value": 1}));
    client.fails(-32602, "ping", json!([1]));
    client.fails(-32601, "settings/erase", json!({}));
    client.fails(-32041, "jobs/status", json!({"id": "job_00000000"}));
    client.fails(-32040, "resources/read", json!({"path": "../secret"}));
    client.fails(-32050, "methods/get", json!({"name": "any"}));
    assert!(motor.with(|facts| facts.writes.is_empty()));
}

#[test]
fn a_dry_run_reports_what_a_real_run_would_meet() {
    let (device, motor) = start();
    let (mut client, mut other) = (Client::of(&device), Client::of(&device));
    let dry = client.ok("settings/write", with(speed(5), "dryRun", true));
    assert_eq!(
        (&dry["dryRun"], &dry["wouldWrite"]),
        (&json!(true), &json!({"speed": 5}))
    );
    client.fails(-32010, "settings/write", with(speed(-5), "dryRun", true));
    assert!(motor.with(|facts| facts.writes.is_empty()));

    let holder = other.ok("session/acquire", json!({}))["holder"].take();
    other.ok("actions/invoke", json!({"name": "stir"}));
    let dry = client.ok("actions/invoke", json!({"name": "kick", "dryRun": true}));
    assert_eq!(dry["job"]["state"], "dryRun");
    assert_eq!(
        (&dry["needsApproval"], &dry["leaseHeldBy"]),
        (&json!(true), &holder)
    );
    assert!(dry["busyNow"].as_str().unwrap().contains("stir"));
    assert_eq!(
        client.ok("jobs/list", json!({}))["jobs"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_job_is_paused_resumed_and_cancelled_with_notifications() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let job = client.ok("actions/invoke", json!({"name": "stir", "params": {}}))["job"].take();
    let keys = "action error finished id method outcome owner paused progress project result started state waiting";
    assert!(job.as_object().unwrap().keys().eq(keys.split(' ')), "{job}");
    let id = json!({"id": job["id"]});
    assert_eq!(client.event("jobs/started")["job"]["id"], job["id"]);
    motor.wait_for(|facts| facts.speed > 0.0);

    client.fails(-32021, "settings/write", speed(1));
    client.ok(
        "settings/write",
        json!({"name": "label", "value": "during"}),
    );
    assert_eq!(client.ok("jobs/pause", id.clone())["job"]["paused"], true);
    assert_eq!(client.ok("jobs/resume", id.clone())["job"]["paused"], false);
    client.ok("jobs/cancel", id.clone());
    for name in ["jobs/paused", "jobs/resumed", "jobs/cancelling"] {
        assert_eq!(client.event(name)["by"], job["owner"]);
    }
    assert_eq!(client.event("jobs/finished")["job"]["state"], "cancelled");
    assert_eq!(
        (client.state(), motor.with(|facts| facts.speed)),
        (json!("idle"), 0.0)
    );
}

#[test]
fn an_approval_runs_its_own_request_once() {
    let (device, motor) = start();
    let (mut client, mut other) = (Client::of(&device), Client::of(&device));
    let approval = client.ok("actions/invoke", json!({"name": "kick", "propose": true}));
    let kick = json!({"name": "kick", "approved": true, "approvalId": approval["approvalId"]});
    other.fails(-32012, "actions/invoke", kick.clone());
    client.fails(
        -32012,
        "actions/invoke",
        with(kick.clone(), "approved", false),
    );
    client.fails(-32012, "actions/invoke", with(kick.clone(), "name", "stir"));
    client.ok("actions/invoke", kick.clone());
    client.event("jobs/finished");
    client.fails(-32012, "actions/invoke", kick);
    assert_eq!(motor.with(|facts| facts.writes.len()), 1);
}
