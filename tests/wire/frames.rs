use serde_json::{Value, json};

use crate::rig::{Client, speed, start, with};

#[test]
fn a_bad_frame_gets_an_error_and_the_next_request_is_served() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let write = r#"{"id":1,"method":"settings/write","params":{"name":"speed","value":5}}"#;
    let cases: [(Vec<u8>, i32); 10] = [
        (format!("[{write}]").into(), -32600),
        (b"7".into(), -32600),
        (b"{}".into(), -32600),
        (br#"{"id":[1],"method":"ping"}"#.into(), -32600),
        (b"{\"id\":1,\"method\":\"p\xffng\"}".into(), -32700),
        (("[".repeat(2000) + &"]".repeat(2000)).into(), -32700),
        (write.replace("5", "NaN").into(), -32700),
        (write.replace("5", "1e999").into(), -32700),
        (write.replace("5", "5,\"value\":6").into(), -32700),
        (vec![b'x'; 100 << 20], -32700),
    ];
    for (frame, code) in cases {
        client.send_bytes(&frame);
        client.send_bytes(b"\n");
        let reply = client.frame().unwrap();
        assert_eq!(
            (&reply["id"], &reply["error"]["code"]),
            (&Value::Null, &json!(code))
        );
        assert!(reply.to_string().len() < 500);
        assert_eq!(client.state(), "idle");
    }
    assert!(motor.with(|facts| facts.writes.is_empty()));
}

#[test]
fn a_misspelt_or_mistyped_dry_run_actuates_nothing() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    let slips = [
        ("dryRun", json!("true")),
        ("dryRun", json!(1)),
        ("dry_run", json!(true)),
        ("dryrun", json!(true)),
        ("DryRun", json!(true)),
        ("dry", json!(true)),
        ("isDryRun", json!(true)),
        ("command_id", json!("cmd_1_1")),
    ];
    for (key, value) in slips {
        let error = client.fails(-32602, "settings/write", with(speed(5), key, value.clone()));
        assert!(error["message"].as_str().unwrap().contains(key), "{error}");
        client.fails(
            -32602,
            "actions/invoke",
            with(json!({"name": "stir"}), key, value),
        );
    }
    client.fails(-32602, "session/acquire", json!({"dryRun": true}));
    client.fails(
        -32602,
        "actions/invoke",
        json!({"name": "kick", "approved": "true"}),
    );
    assert!(motor.with(|facts| facts.writes.is_empty()));
    client.ok(
        "settings/write",
        with(speed(5), "traceparent", "unknown keys are ignored"),
    );
}

#[test]
fn a_reading_that_is_not_a_number_is_an_error() {
    let (device, _) = start();
    let mut client = Client::of(&device);
    client.fails(-32000, "signals/read", json!({"names": ["torque"]}));
    let all = client.ok("signals/read", json!({}));
    assert_eq!(all["values"], json!({"rpm": 0.0}));
    assert!(all["errors"]["torque"].as_str().unwrap().contains("NaN"));
}

#[test]
fn line_separators_in_text_stay_inside_their_frame() {
    let (device, _) = start();
    let mut client = Client::of(&device);
    let text = "a\u{2028}b\u{2029}c\u{1f9ea}";
    let written = client.ok("settings/write", json!({"name": "label", "value": text}));
    assert_eq!(written["value"], text);
    assert_eq!(client.event("settings/changed")["value"], text);
}

#[test]
fn lines_are_read_however_they_were_saved() {
    let (device, _) = start();
    let mut client = Client::of(&device);
    client.send_bytes("\u{feff}{\"id\":\"a\",\"method\":\"ping\"}\r\n\r\n  \n".as_bytes());
    client.send_bytes(b"{\"method\":\"no/such\"}\n{\"id\":2,\"method\":\"ping\",\"params\":null}");
    let ids: Vec<Value> = (client.finish().iter())
        .map(|reply| reply["id"].clone())
        .collect();
    assert_eq!(ids, [json!("a"), json!(2)]);
}

#[test]
fn effects_of_one_connection_run_in_order_and_all_are_answered() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    for value in 0..900 {
        client.send("settings/write", speed(value));
    }
    let frames = client.finish();
    assert_eq!(
        frames
            .iter()
            .filter(|it| it["result"]["ok"] == true)
            .count(),
        900
    );
    let expected: Vec<f64> = (0..900).map(f64::from).collect();
    assert_eq!(motor.with(|facts| facts.writes.clone()), expected);
}

#[test]
fn a_subscriber_that_stops_reading_holds_nobody_up_and_is_told_of_the_gap() {
    let (device, _) = start();
    let (mut deaf, mut busy) = (Client::of(&device), Client::of(&device));
    deaf.state();
    let label = json!({"name": "label", "value": "x".repeat(2000)});
    for _ in 0..9000 {
        busy.ok("settings/write", label.clone());
        busy.events.clear();
    }
    let missed = deaf.event("events/gap")["missed"].as_u64().unwrap();
    assert_eq!(deaf.events.len() as u64 + missed, 9000);
}

#[test]
fn a_parameter_that_would_be_ignored_where_it_stands_is_refused() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    for (key, value) in [("dryRun", json!(true)), ("commandId", client.open())] {
        let write = json!({"id": 0, "method": "settings/write", "params": speed(5)});
        client.send_bytes(format!("{}\n", with(write, key, value)).as_bytes());
        assert_eq!(client.reply(0)["error"]["code"], -32602, "{key}");
    }
    for key in ["overrides", "version", "parameters"] {
        let stir = with(json!({"name": "stir"}), key, 1);
        client.fails(-32602, "actions/invoke", stir);
    }
    assert!(motor.with(|facts| facts.writes.is_empty()));
}

#[test]
fn replies_that_cannot_be_written_fail_the_session() {
    let (device, _) = start();
    let full = std::io::Cursor::new([0; 8]);
    let failure = device.serve(&br#"{"id":1,"method":"ping"}"#[..], full);
    assert!(failure.unwrap_err().to_string().contains("write replies"));
}
