use std::thread;
use std::time::Duration;

use mhp::controlled::{Lane, Method, Peer, Request, Unanswered};
use mhp_fixtures::rigol::tools::CursorType;
use mhp_fixtures::rigol::{FakeServer, Scenario, Step};
use serde_json::{Value, json};

fn ask(server: &FakeServer, method: Method) -> Result<Value, Unanswered> {
    server.exchange(&Request::new(
        method,
        Lane::Ordinary,
        Duration::from_secs(60),
    ))
}

fn tool(name: &str, arguments: Value) -> Method {
    let (name, arguments) = (name.into(), serde_json::from_value(arguments).unwrap());
    Method::CallTool { name, arguments }
}

/// The primary result of a call that succeeds.
fn call(server: &FakeServer, name: &str, arguments: Value) -> Value {
    let result = &ask(server, tool(name, arguments)).unwrap()["result"];
    assert_eq!(result["isError"], false, "{result}");
    let block = &result["content"][0];
    let Some(text) = block["text"].as_str() else {
        return block.clone();
    };
    text.parse().unwrap_or_else(|_| text.into())
}

fn status(server: &FakeServer) -> Value {
    call(server, "get_status", json!({}))["trigger_status"].take()
}

#[test]
fn every_discovered_tool_has_a_closed_schema_and_answers() {
    let server = FakeServer::default();
    let discovery = ask(&server, Method::ListTools).unwrap();
    let tools = discovery["result"]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 13);
    for tool in tools {
        assert_eq!(tool["inputSchema"]["additionalProperties"], false);
        let name = tool["name"].as_str().unwrap();
        let arguments = match name {
            "run_control" => json!({"action": "clear"}),
            "configure_channel" => json!({"channel": 1}),
            "get_measurement" => json!({"item": "VPP"}),
            "measure_between" => json!({"item": "RRDelay"}),
            _ => json!({}),
        };
        let result = call(&server, name, arguments);
        assert_eq!(result["mimeType"] == "image/png", name == "get_screenshot");
    }
}

#[test]
fn unknown_tools_and_bad_arguments_are_tool_errors() {
    let server = FakeServer::new(Scenario {
        two_channels: true,
        ..Scenario::default()
    });
    for method in [
        tool("scpi_command", json!({})),
        tool("identify", json!({"extra": 1})),
        tool("configure_channel", json!({"channel": 3})),
        tool("get_waveform", json!({"max_points": 9})),
    ] {
        assert_eq!(ask(&server, method).unwrap()["result"]["isError"], true);
    }
}

#[test]
fn cursor_positions_go_to_the_retained_axis() {
    let server = FakeServer::new(Scenario {
        cursor_type: CursorType::Amplitude,
        ..Scenario::default()
    });
    call(&server, "configure_cursors", json!({"position_b": 0.25}));
    let cursors = call(&server, "get_cursor_values", json!({}));
    assert_eq!(cursors["by"], "2.500000E-01");
    assert_eq!(cursors["bx"], "0.000000E+00");
}

#[test]
fn a_held_effect_lands_after_the_stop_that_passed_it() {
    let server = FakeServer::new(Scenario::default().once("run_control", [Step::Hold]));
    thread::scope(|threads| {
        threads.spawn(|| call(&server, "run_control", json!({"action": "run"})));
        while server.held() == 0 {
            thread::yield_now();
        }
        call(&server, "run_control", json!({"action": "stop"}));
        assert_eq!(status(&server), "STOP");
        server.release();
    });
    assert_eq!(status(&server), "RUN");
}

#[test]
fn an_effect_whose_reply_is_lost_has_happened() {
    let server = FakeServer::new(Scenario::default().once("run_control", [Step::Lose]));
    let lost = ask(&server, tool("run_control", json!({"action": "single"})));
    assert!(matches!(lost, Err(Unanswered::Unknown(_))));
    assert_eq!(status(&server), "WAIT");
}

#[test]
fn a_rule_covers_only_the_requests_that_it_counts() {
    let lie = Step::SetInText("/trigger_status".into(), "TD".into());
    let server = FakeServer::new(Scenario::default().after(1, "get_status", [lie]));
    assert_eq!([(); 3].map(|()| status(&server)), ["STOP", "TD", "STOP"]);
    assert_eq!(server.requests().len(), 3);
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn settings_are_read_back_as_recorded() {
    let tools = [
        "configure_channel",
        "configure_timebase",
        "configure_cursors",
    ];
    let cases = crate::recorded_cases(&tools);
    assert!(cases.len() > 10);
    for case in cases {
        let (name, arguments) = (case["tool"].as_str().unwrap(), case["arguments"].clone());
        let server = FakeServer::default();
        if case["is_error"] == true {
            let refusal = ask(&server, tool(name, arguments)).unwrap();
            assert_eq!(refusal["result"]["isError"], true);
        } else {
            let result = call(&server, name, arguments);
            assert_eq!(result, case["result"], "{}", case["name"]);
        }
    }
}
