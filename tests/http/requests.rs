use std::net::TcpStream;

use serde_json::json;

use crate::caller::{Caller, JSON, frame, set_speed};
use crate::serve;

#[test]
fn one_connection_carries_many_calls_in_order() {
    let (server, _, motor) = serve();
    let mut caller = Caller::of(&server);
    (1..=20).for_each(|speed| caller.send("POST /rpc", &set_speed(speed)));
    for speed in 1..=20 {
        assert_eq!(caller.reply().body["result"]["value"], speed);
    }
    let speeds: Vec<f64> = (1..=20).map(f64::from).collect();
    assert_eq!(motor.with(|facts| facts.writes.clone()), speeds);
    let read = caller.ok("signals/read", json!({"names": ["rpm"]}));
    assert_eq!(read["values"]["rpm"], 20.0);
}

#[test]
fn only_a_frame_that_is_not_json_has_an_error_status() {
    let (server, ..) = serve();
    let mut caller = Caller::of(&server);
    for (body, status, code) in [
        ("{", 400, -32700),
        ("", 400, -32700),
        ("[]", 200, -32600),
        (&frame("no/such", json!({})), 200, -32601),
        (&set_speed(2_000_000), 200, -32010),
    ] {
        let reply = caller.ask("POST /rpc", body);
        assert_eq!(reply.status, status, "{body}");
        assert_eq!(reply.body["error"]["code"], code, "{body}");
    }
    let unnumbered = caller.ask("POST /rpc", r#"{"method": "ping"}"#);
    assert_eq!((unnumbered.status, unnumbered.body), (200, json!({})));
}

#[test]
fn the_descriptor_is_the_full_tier_and_other_paths_say_what_there_is() {
    let (server, ..) = serve();
    let mut caller = Caller::of(&server);
    let full = caller.ok("device/describe", json!({"detail": "full"}));
    assert_eq!(caller.ask("GET /mhp.json", "").body, full);
    for (start, status) in [("GET /", 404), ("GET /rpc", 405)] {
        let reply = caller.ask(start, "");
        assert_eq!(reply.status, status);
        assert!(reply.body["error"].as_str().unwrap().contains("POST /rpc"));
    }
}

#[test]
fn a_chunked_body_is_read() {
    let (server, _, motor) = serve();
    let mut caller = Caller::of(&server);
    caller.send_bytes(&format!(
        "POST /rpc HTTP/1.1\r\n{JSON}\r\nTransfer-Encoding: chunked\r\n\r\n"
    ));
    let body = set_speed(7);
    for piece in [&body[..9], &body[9..], ""] {
        caller.send_bytes(&format!("{:x}\r\n{piece}\r\n", piece.len()));
    }
    assert_eq!(caller.reply().status, 200);
    assert_eq!(motor.with(|facts| facts.speed), 7.0);
}

#[test]
fn a_resend_on_a_new_connection_is_a_lookup() {
    let (server, _, motor) = serve();
    let mut first = Caller::named(&server, "a");
    let command = first.ok("commands/open", json!({}))["commandId"].take();
    let write = json!({"name": "speed", "value": 5, "commandId": command});
    first.send("POST /rpc", &frame("settings/write", write.clone()));
    drop(first);
    motor.wait_for(|facts| facts.speed == 5.0);
    let again = Caller::named(&server, "a").ok("settings/write", write);
    assert_eq!(again["replayed"], true);
    assert_eq!(motor.with(|facts| facts.writes.len()), 1);
}

#[test]
fn dropping_the_server_ends_its_connections_and_leaves_the_device_running() {
    let (server, device, _) = serve();
    let (address, mut idle) = (server.address(), Caller::of(&server));
    idle.ok("ping", json!({}));
    let events = Caller::of(&server).subscribe();
    drop(server);
    assert!(TcpStream::connect(address).is_err());
    idle.await_end();
    assert_eq!(events.count(), 0);
    assert_eq!(device.status().unwrap().state, mhp::DeviceState::Idle);
}
