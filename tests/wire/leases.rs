use serde_json::{Value, json};

use crate::rig::{Client, Stirrer, speed, start, start_with};

#[test]
fn a_lease_keeps_other_sessions_from_effects_but_not_from_the_stop() {
    let (device, _) = start();
    let (mut holder, mut other) = (Client::of(&device), Client::of(&device));
    other.ok("settings/write", speed(1));
    let lease = holder.ok("session/acquire", json!({}));
    assert_eq!(lease["ttl"], 60.0);
    assert_eq!(
        other.fails(-32030, "settings/write", speed(2))["data"]["holder"],
        lease["holder"]
    );
    other.fails(-32030, "session/acquire", json!({}));
    assert_eq!(
        other.ok("session/release", json!({}))["holder"],
        lease["holder"]
    );
    assert!(
        device
            .control()
            .unwrap()
            .write(Stirrer::SPEED, 2.0)
            .run()
            .is_err()
    );
    holder.ok("settings/write", speed(3));

    other.ok("safety/estop", json!({}));
    assert_eq!(
        holder.fails(-32030, "session/renew", json!({}))["data"]["reason"],
        "lease_lost"
    );
}

#[test]
fn a_ttl_is_bounded_and_its_end_frees_the_lease() {
    let (device, _) = start();
    let mut client = Client::of(&device);
    for ttl in [0.0, -1.0, 3600.5] {
        client.fails(-32014, "session/acquire", json!({"ttl": ttl}));
    }
    client.ok("session/acquire", json!({"ttl": 0.01}));
    while client.ok("ping", json!({}))["lease"] != Value::Null {}
    assert_eq!(client.state(), "idle");
}

#[test]
fn a_watchdog_asks_for_the_lease_first() {
    let (device, motor) = start_with("safety: {watchdog_s: 600}");
    let mut client = Client::of(&device);
    let error = client.fails(-32030, "settings/write", speed(1));
    assert_eq!(
        error["data"],
        json!({"reason": "lease_required", "watchdog_s": 600.0})
    );
    client.ok("session/acquire", json!({}));
    client.ok("settings/write", speed(1));
    assert_eq!(
        client.ok("session/release", json!({}))["holder"],
        Value::Null
    );
    client.finish();
    drop(device);
    assert_eq!(motor.with(|facts| facts.stops), 0);
}

#[test]
fn silence_or_expiry_stops_the_device() {
    for (watchdog_s, ttl) in [(0.05, 3600.0), (600.0, 0.05)] {
        let (device, motor) = start_with(&format!("safety: {{watchdog_s: {watchdog_s}}}"));
        let mut client = Client::of(&device);
        client.ok("session/acquire", json!({"ttl": ttl}));
        let stop = client.event("safety/estop");
        assert_eq!(
            (&stop["by"], &stop["stopped"]),
            (&json!("watchdog"), &json!(true))
        );
        assert_eq!(
            (client.state(), motor.with(|facts| facts.stops)),
            (json!("estop"), 1)
        );
    }
}

#[test]
fn a_caller_in_the_process_keeps_its_lease_while_it_holds_the_control() {
    let (device, _) = start_with("safety: {watchdog_s: 0.001}");
    let mut client = Client::of(&device);
    let control = device
        .control()
        .unwrap()
        .write(Stirrer::SPEED, 1.0)
        .run()
        .unwrap();
    for _ in 0..200 {
        assert_eq!(client.ok("ping", json!({}))["lease"], "local");
    }
    drop(control);
    assert_eq!(client.ok("ping", json!({}))["lease"], Value::Null);
    assert_eq!(client.state(), "idle");
}
