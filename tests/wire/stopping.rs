use serde_json::json;

use crate::rig::{Client, Motor, speed, start};

/// Sends a write that stays inside the instrument, and gives its id.
fn block_a_write(client: &mut Client, motor: &Motor) -> u64 {
    motor.with(|facts| facts.is_held = true);
    let write = client.send("settings/write", speed(500));
    motor.wait_for(|facts| facts.is_waiting);
    write
}

#[test]
fn a_stop_passes_a_blocked_write_and_is_repeated_behind_it() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let write = block_a_write(&mut client, &motor);
    let stop = client.ok("safety/estop", json!({"reason": "smoke"}));
    assert_eq!(
        (&stop["state"], &stop["stopped"]),
        (&json!("estop"), &json!(false))
    );
    assert_eq!(client.event("safety/estop")["reason"], "smoke");
    client.fails(-32021, "safety/reset", json!({"approved": true}));

    motor.with(|facts| facts.is_held = false);
    let error = client.reply(write)["error"].take();
    assert_eq!(
        (&error["code"], &error["data"]["outcome"]),
        (&json!(-32020), &json!("unknown"))
    );
    assert_eq!(motor.with(|facts| (facts.speed, facts.stops)), (0.0, 2));
    client.ok("safety/reset", json!({}));
}

#[test]
fn writes_that_a_stop_overtakes_never_run() {
    let (device, motor) = start();
    let (mut client, mut other) = (Client::of(&device), Client::of(&device));
    let blocked = block_a_write(&mut client, &motor);
    let queued = client.send("settings/write", speed(9));
    // A quick call is answered past the stuck one, which shows that the write is queued.
    assert_eq!(client.state(), "idle");
    other.ok("safety/estop", json!({}));
    motor.with(|facts| facts.is_held = false);
    client.reply(blocked);
    other.ok("safety/reset", json!({}));
    assert_eq!(client.reply(queued)["error"]["code"], -32022);
    assert_eq!(motor.with(|facts| facts.writes.clone()), [500.0]);
}

#[test]
fn a_stop_is_seen_behind_a_full_queue() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    block_a_write(&mut client, &motor);
    let writes: Vec<u64> = (0..3000)
        .map(|_| client.send("settings/write", speed(9)))
        .collect();
    client.ok("safety/estop", json!({}));
    assert_eq!(client.reply(writes[0])["error"]["code"], -32022);
    assert_eq!(client.reply(writes[2999])["error"]["code"], -32021);
    motor.with(|facts| facts.is_held = false);
    client.finish();
    assert!(!motor.with(|facts| facts.writes.contains(&9.0)));
}

#[test]
fn requests_sent_behind_a_reset_run() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    client.send_bytes(
        br#"{"id":1,"method":"safety/estop"}
            {"id":2,"method":"safety/reset"}
            {"id":3,"method":"settings/write","params":{"name":"speed","value":4}}
        "#,
    );
    assert_eq!(client.reply(1)["result"]["stopped"], true);
    assert_eq!(client.reply(3)["result"]["ok"], true);
    assert_eq!(motor.with(|facts| facts.speed), 4.0);
}

#[test]
fn a_stop_is_made_whatever_is_wrong_with_its_parameters() {
    for params in [json!([1]), json!({"reason": 5}), json!({"dry_run": true})] {
        let (device, motor) = start();
        assert_eq!(
            Client::of(&device).ok("safety/estop", params)["stopped"],
            true
        );
        assert_eq!(motor.with(|facts| facts.stops), 1);
    }
}

#[test]
fn a_stop_cancels_the_job_before_it_is_answered() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let job = client.ok("actions/invoke", json!({"name": "stir"}))["job"]["id"].take();
    motor.wait_for(|facts| facts.speed > 0.0);
    assert_eq!(client.ok("safety/estop", json!({}))["stopped"], true);
    assert_eq!(
        client.ok("jobs/status", json!({"id": job}))["job"]["state"],
        "cancelled"
    );
    client.fails(-32022, "settings/write", speed(1));
}

#[test]
fn a_stop_is_made_though_its_parameters_cannot_be_read() {
    for reason in [&b"\"caf\xe9\""[..], br#""\ud83d""#, br#""a","reason":"b""#] {
        let (device, motor) = start();
        let mut client = Client::of(&device);
        let head = br#"{"id":1,"method":"safety/estop","params":{"reason":"#;
        client.send_bytes(&[head, reason, b"}}\n"].concat());
        client.send("ping", json!({}));
        client.finish();
        assert_eq!(motor.with(|facts| facts.stops), 1);
    }
}

#[test]
fn a_pause_does_not_pass_a_resume_that_would_undo_it() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let job = json!({"id": client.ok("actions/invoke", json!({"name": "stir"}))["job"]["id"]});
    motor.wait_for(|facts| facts.speed > 0.0);
    motor.with(|facts| facts.is_held = true);
    client.send("signals/read", json!({"names": ["torque"]}));
    client.send("jobs/resume", job.clone());
    let pause = client.send("jobs/pause", job.clone());
    assert_eq!(client.state(), "busy");
    motor.with(|facts| facts.is_held = false);
    client.reply(pause);
    client.ok("initialize", json!({}));
    assert_eq!(client.ok("jobs/status", job)["job"]["paused"], true);
}

#[test]
fn a_stop_is_made_for_a_caller_that_reads_nothing() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    // Each reply repeats its id, so these are owed 60 MB.
    let ping = json!({"id": "x".repeat(1_000_000), "method": "ping"});
    for _ in 0..60 {
        client.send_bytes(format!("{ping}\n").as_bytes());
    }
    client.send("safety/estop", json!({}));
    motor.wait_for(|facts| facts.stops == 1);
    assert!(client.event("events/gap")["missed"].as_u64() > Some(0));
}
