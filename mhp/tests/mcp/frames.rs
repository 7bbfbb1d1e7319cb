//! Frames that are past a bound, and a client that does not read.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use mhp::{DeviceState, Event};
use mhp_fixtures::Speed;
use serde_json::json;

use crate::client::Generation;
use crate::{dose, lab, pump};

fn call(id: &str, tool: &str, arguments: &str) -> String {
    let params = format!(r#"{{"name":"{tool}","arguments":{arguments}}}"#);
    format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"tools/call","params":{params}}}"#)
}

#[test]
fn a_faulty_frame_is_refused_under_its_id_unless_it_is_a_stop() {
    let (mut client, pump, syringe) = lab(Generation::Session, Speed::default());
    for (volume, cause) in [
        (r#"1, "volume": 9"#.to_owned(), "`volume` is given twice"),
        ("[".repeat(200) + &"]".repeat(200), "64 deep"),
        (format!("[{}0]", "0,".repeat(250_000)), "250000 values"),
        (format!("{:?}", "x".repeat(5 << 20)), "too long"),
        ("NaN".to_owned(), "expected value"),
    ] {
        let dose =
            format!(r#"{{"device":"pump","name":"dispense","params":{{"volume":{volume}}}}}"#);
        client.write_line(&call("faulty", "mhp_invoke", &dose));
        let error = client.frame(|it| it["id"] == "faulty")["error"].to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(syringe.look().doses, 0);
    let twice = r#"{"reason":"a","reason":"b"}"#;
    client.write_line(&call("stop", "mhp_estop", twice));
    client.frame(|it| it["id"] == "stop");
    assert_eq!(pump.device.status().unwrap().state, DeviceState::Estop);
}

#[test]
fn a_client_that_never_reads_starts_nothing_more_but_a_stop() {
    let ((pump, syringe), home) = (pump(Speed::default()), tempfile::tempdir().unwrap());
    let mut events = pump.device.subscribe().unwrap();
    let mut server = Command::new(env!("CARGO_BIN_EXE_mhp"))
        .args(["mcp", &pump.named("pump")])
        .env("MHP_HOME", home.path())
        .env_remove("MHP_TOKEN")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let send = |line: &str| writeln!(server.stdin.as_ref().unwrap(), "{line}").unwrap();
    let me = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": me});
    send(&json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).to_string());
    // A refusal repeats its request's id.
    let bulky = call(&"x".repeat(3 << 20), "mhp_read", "NaN");
    (0..23).for_each(|_| send(&bulky));
    send(&call("dose", "mhp_invoke", &dose(true).to_string()));
    (0..3).for_each(|_| send(&bulky));
    send(&call("stop", "mhp_estop", "{}"));
    let first = events.next_within(Duration::from_secs(60));
    server.kill().and_then(|()| server.wait()).unwrap();
    assert!(matches!(first, Some(Event::Estop { .. })), "{first:?}");
    assert_eq!(syringe.look().doses, 0);
}

#[test]
fn replies_stay_whole_when_some_are_more_than_the_pipe_holds() {
    let (mut client, _pump, _) = lab(Generation::Session, Speed::default());
    let id = |at: usize| format!("{at}{}", "x".repeat([0, 5_000, 300_000][at % 3]));
    for at in 0..60 {
        // The reader refuses a faulty frame itself, while the server answers the others.
        let arguments = [r#"{"device":"pump"}"#, "NaN"][at % 2];
        client.write_line(&call(&id(at), "mhp_read", arguments));
    }
    for at in 0..60 {
        let id = id(at);
        let reply = client.frame(|it| it["id"] == id);
        assert!(reply[["result", "error"][at % 2]].is_object());
    }
}
