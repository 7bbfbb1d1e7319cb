use std::time::Duration;

use mhp::http::{Http, Server};
use serde_json::json;

use crate::caller::{Caller, JSON, frame, set_speed};
use crate::rig::Motor;
use crate::{serve, serve_with};

fn send(server: &Server, body: &str) -> Caller {
    let mut caller = Caller::of(server);
    caller.send("POST /rpc", body);
    caller
}

/// Leaves one write waiting inside the instrument.
fn hold(server: &Server, motor: &Motor) -> Caller {
    motor.with(|facts| facts.is_held = true);
    let held = send(server, &set_speed(1));
    motor.wait_for(|facts| facts.is_waiting);
    held
}

/// Both ends of each connection are in this process.
fn allow_many_files() {
    use rustix::process::{Resource, getrlimit, setrlimit};

    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.maximum;
    setrlimit(Resource::Nofile, limit).unwrap();
}

#[test]
fn a_stop_and_a_ping_are_answered_while_every_worker_is_stuck() {
    allow_many_files();
    let (server, device, motor) = serve();
    let hang = json!({"on": "rpm", "mode": "hang", "hang_s": 3600, "times": 32});
    device.query("sim/fault", hang).unwrap();
    let read = frame("signals/read", json!({"names": ["rpm"]}));
    let mut readers: Vec<_> = (0..300).map(|_| send(&server, &read)).collect();
    // A refusal shows that no worker is left.
    assert_eq!(readers[299].reply().body["error"]["code"], -32021);

    let mut caller = Caller::of(&server);
    let command = caller.ok("commands/open", json!({}))["commandId"].take();
    let write = json!({"name": "speed", "value": 1, "commandId": command});
    assert_eq!(
        caller.call("settings/write", write)["error"]["code"],
        -32021
    );
    let fate = caller.ok("commands/reconcile", json!({"commandId": command}));
    assert_eq!(fate["outcome"], "not_run");
    assert_eq!(caller.ok("jobs/list", json!({}))["jobs"], json!([]));
    assert_eq!(caller.ok("safety/estop", json!({}))["stopped"], true);
    assert_eq!(caller.ok("ping", json!({}))["state"], "estop");
    assert_eq!(
        motor.with(|facts| (facts.stops, facts.writes.len())),
        (1, 0)
    );
}

#[test]
fn a_stop_passes_a_write_that_is_stuck_and_voids_those_behind_it() {
    let (server, _, motor) = serve();
    let mut held = hold(&server, &motor);
    let mut behind = send(&server, &set_speed(2));
    let report = Caller::of(&server).ok("safety/estop", json!({}));
    assert_eq!(report["stopped"], false, "an effect is still in flight");
    assert!(motor.with(|facts| facts.stops > 0));
    motor.with(|facts| facts.is_held = false);
    assert!(held.reply().body["error"].is_object());
    assert!(behind.reply().body["error"].is_object());
    motor.wait_for(|facts| facts.writes == [1.0] && facts.speed == 0.0);
}

#[test]
fn a_server_ends_though_a_call_is_stuck() {
    let (server, _, motor) = serve();
    let held = hold(&server, &motor);
    drop(server);
    held.await_end();
    assert!(motor.with(|facts| facts.writes.is_empty()));
    motor.with(|facts| facts.is_held = false);
}

#[test]
fn others_are_served_each_time_that_a_call_sticks() {
    let (server, _, motor) = serve();
    let mut caller = Caller::of(&server);
    for _ in 0..20 {
        let mut held = hold(&server, &motor);
        caller.ok("ping", json!({}));
        motor.with(|facts| (facts.is_held, facts.is_waiting) = (false, false));
        assert_eq!(held.reply().body["result"]["ok"], true);
        // Brief calls bring the next one back to the thread that reads the sockets.
        for _ in 0..3 {
            caller.ok("safety/limits", json!({}));
        }
    }
}

#[test]
fn connections_that_others_hold_do_not_lock_a_stop_out() {
    allow_many_files();
    let (server, _, motor) = serve_with(Http::at(0).patience(Duration::from_secs(3600)));
    let mut working = hold(&server, &motor);
    let oldest = Caller::of(&server);
    let large = format!("POST /rpc HTTP/1.1\r\n{JSON}\r\nContent-Length: 99999\r\n\r\n");
    let large = large + &" ".repeat(20_000);
    let starts = ["", "POST /rp", "GET /events HTTP/1.1\r\n\r\n", &large];
    let start = |bytes: &&str| {
        let mut caller = Caller::of(&server);
        caller.send_bytes(bytes);
        caller
    };
    let _crowd: Vec<_> = starts.iter().cycle().take(700).map(start).collect();

    let report = Caller::of(&server).ok("safety/estop", json!({}));
    assert_eq!(report["acknowledged"], true);
    oldest.await_end();
    motor.with(|facts| facts.is_held = false);
    assert_eq!(working.reply().status, 200, "a call keeps its connection");
}

#[test]
fn every_stop_is_made_though_its_sender_hangs_up() {
    let (server, _, motor) = serve();
    for _ in 0..100 {
        send(&server, &frame("safety/estop", json!({})));
    }
    motor.wait_for(|facts| facts.stops == 100);
    // A reset would be refused for good if any of them were still owed.
    let mut caller = Caller::of(&server);
    let mut resets = (0..10_000).map(|_| caller.call("safety/reset", json!({})));
    assert!(resets.any(|reply| reply["result"]["state"] == "idle"));
}
