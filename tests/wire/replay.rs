use serde_json::json;

use crate::rig::{Client, builder, speed, start, with};

#[test]
fn a_resend_is_answered_from_the_receipt() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let command = client.open();
    let write = with(speed(5), "commandId", command.clone());
    let mut first = client.ok("settings/write", write.clone());
    let mut second = client.ok("settings/write", write.clone());
    assert_eq!(
        second.as_object_mut().unwrap().remove("replayed"),
        Some(json!(true))
    );
    let next = first["nextCommandId"].take();
    assert_ne!(next, second["nextCommandId"].take());
    assert_eq!(first, second);

    client.fails(-32602, "settings/write", with(write, "value", 6));
    let reconciled = client.ok("commands/reconcile", json!({"commandId": command}));
    assert_eq!(reconciled["outcome"], "finished");
    assert_eq!(reconciled["receipt"], first["receipt"]);
    assert_eq!(reconciled["receipt"]["outcome"], "done");
    client.ok("settings/write", with(speed(7), "commandId", next));
    assert_eq!(motor.with(|facts| facts.writes.clone()), [5.0, 7.0]);
}

#[test]
fn a_resent_action_names_the_same_job() {
    let (device, _) = start();
    let mut client = Client::of(&device);
    let command = client.open();
    let stir = json!({"name": "stir", "commandId": command});
    let first = client.ok("actions/invoke", stir.clone());
    let second = client.ok("actions/invoke", stir);
    assert_eq!(
        (&second["job"]["id"], &second["replayed"]),
        (&first["job"]["id"], &json!(true))
    );
    assert_eq!(client.outcome(&command), "running");
}

#[test]
fn a_forgotten_command_never_runs_and_is_never_called_not_run() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let command = client.open();
    let write = with(speed(5), "commandId", command.clone());
    client.ok("settings/write", write.clone());
    while client.outcome(&command) == "finished" {
        client.ok(
            "settings/write",
            json!({"name": "label", "value": "filler"}),
        );
    }
    let restarted = builder(&motor).start().unwrap();
    for client in [&mut client, &mut Client::of(&restarted)] {
        let error = client.fails(-32020, "settings/write", write.clone());
        assert_eq!(error["data"]["outcome"], "unknown");
        assert_eq!(client.outcome(&command), "unknown");
        assert_eq!(client.outcome(&json!("made up")), "unknown");
        assert_eq!(client.state(), "idle");
    }
    assert_eq!(motor.with(|facts| facts.writes.len()), 1);
}

#[test]
fn a_request_that_arrives_after_not_run_does_not_run() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let command = client.open();
    assert_eq!(client.outcome(&command), "not_run");
    client.fails(
        -32000,
        "settings/write",
        with(speed(5), "commandId", command.clone()),
    );
    assert_eq!(client.outcome(&command), "not_run");
    assert!(motor.with(|facts| facts.writes.is_empty()));
}

#[test]
fn a_second_copy_gets_the_refusal_of_the_first() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let job = client.ok("actions/invoke", json!({"name": "stir"}))["job"]["id"].take();
    let write = with(speed(5), "commandId", client.open());
    let first = client.fails(-32021, "settings/write", write.clone());
    client.ok("jobs/cancel", json!({"id": job}));
    client.event("jobs/finished");
    let second = client.fails(-32021, "settings/write", write);
    assert_eq!(
        (&second["message"], &second["data"]["replayed"]),
        (&first["message"], &json!(true))
    );
    assert!(!motor.with(|facts| facts.writes.contains(&5.0)));
}

#[test]
fn a_delayed_reset_does_not_lift_a_later_stop() {
    let (device, _) = start();
    let mut client = Client::of(&device);
    client.ok("safety/estop", json!({}));
    let delayed = json!({"commandId": client.open()});
    client.ok("safety/estop", json!({}));
    let refusal = client.fails(-32022, "safety/reset", delayed);
    assert_eq!(client.state(), "estop");
    client.ok(
        "safety/reset",
        json!({"commandId": refusal["data"]["nextCommandId"]}),
    );
    assert_eq!(client.state(), "idle");
}

#[test]
fn a_command_belongs_to_the_session_that_opened_it() {
    let (device, motor) = start();
    let (mut client, mut other) = (Client::of(&device), Client::of(&device));
    let command = client.open();
    let write = with(speed(5), "commandId", command.clone());
    assert_eq!(other.outcome(&command), "unknown");
    other.fails(-32020, "settings/write", write.clone());
    client.ok("settings/write", write);
    assert_eq!(motor.with(|facts| facts.writes.len()), 1);
}
