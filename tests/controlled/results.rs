//! Every way in which a response is refused.

use mhp::controlled::{Lane, Output};
use mhp::{DeviceState, Outcome};
use mhp_fixtures::rigol::{Scenario, Step};
use serde_json::{Value, json};

use crate::rig::{Rig, assert_refused, once, run, set, set_in_text};
use crate::support::{assert_says, done, ends_as};

#[test]
fn a_wrong_id_is_refused() {
    for step in [Step::WrongId, set("/id", 1), set("/id", ())] {
        assert_refused("identify", step, "wrong id");
    }
}

#[test]
fn a_response_that_is_no_plain_json_rpc_result_is_refused() {
    assert_refused("identify", set("", json!([])), "no JSON object");
    assert_refused("identify", set("/jsonrpc", "1.0"), "not JSON-RPC 2.0");
    for step in [
        set("/error", ()),
        set("/result", "ok"),
        set("/method", "ping"),
    ] {
        assert_refused("identify", step, "and nothing else");
    }
}

#[test]
fn protocol_and_tool_errors_are_refused_and_kept_as_evidence() {
    assert_refused(
        "identify",
        Step::ProtocolError,
        "the scenario fails this request",
    );
    assert_refused("identify", Step::ToolError, "the scenario fails this tool");
    assert_refused(
        "identify",
        set("/result/isError", "false"),
        "the tool failed",
    );
}

#[test]
fn a_declared_error_in_normal_text_is_refused() {
    for text in ["ERROR no scope", " Error: no scope"] {
        assert_refused(
            "identify",
            Step::Text(text.into()),
            "reported an error as text",
        );
    }
}

#[test]
fn incomplete_data_is_refused() {
    assert_refused(
        "get_status",
        set_in_text("/channels/CH3/enabled", true),
        "must have `channels.CH3.",
    );
    assert_refused("identify", Step::Text(" ".into()), "is empty");
    assert_refused(
        "identify",
        set("/result/content", json!([])),
        "exactly one block",
    );
    assert_refused(
        "get_status",
        Step::Text(r#"{"trigger_status": "STOP"}"#.into()),
        "sample_rate",
    );
    assert_refused(
        "get_status",
        Step::Text(r#"{"trigger_status": "ST"#.into()),
        "not the declared JSON",
    );
    assert_refused("get_status", set_in_text("/summary", "fine"), "summary");
}

#[test]
fn conflicting_representations_are_refused_and_agreeing_json_is_not() {
    let block = json!({"type": "text", "text": "scope"});
    assert_refused(
        "identify",
        set("/result/content", json!([block, block])),
        "exactly one block",
    );
    let wrapped = || set("/result/structuredContent", json!({"result": "scope"}));
    assert_refused("identify", wrapped(), "two representations");
    assert_refused("get_screenshot", wrapped(), "two representations");
    assert_refused("get_status", wrapped(), "differs from its text");
    let agreeing = set("/result/structuredContent", json!({"mode": "MAN"}));
    done(
        &Rig::new(once("configure_cursors", [agreeing])).scope,
        "configure_cursors",
        json!({}),
    );
}

#[test]
fn a_resource_or_a_path_is_not_followed() {
    let link = json!({"type": "resource_link", "uri": "capture.png", "name": "capture"});
    assert_refused(
        "get_status",
        set("/result/content/0", link.clone()),
        "not text",
    );
    assert_refused(
        "get_screenshot",
        set("/result/content/0", link),
        "not an `image/png`",
    );
    assert_refused(
        "get_screenshot",
        Step::Text("capture.png".into()),
        "not an `image/png`",
    );
}

#[test]
fn a_bad_reply_to_an_effect_is_unknown_runs_the_stop_and_is_never_resent() {
    let unconfirmed = Step::Text("Queued".into());
    for step in [
        Step::Lose,
        Step::WrongId,
        Step::ProtocolError,
        Step::ToolError,
        unconfirmed,
    ] {
        let rig = Rig::new(once("run_control", [step]));
        ends_as(Outcome::Unknown, &rig.scope, "run_control", run());
        assert_eq!(rig.state(), DeviceState::Fault);
        assert_eq!(rig.tools(Lane::Ordinary), ["run_control"]);
        assert_eq!(rig.tools(Lane::Protective), ["run_control", "get_status"]);
    }
}

#[test]
fn a_result_must_repeat_its_arguments_and_their_defaults() {
    let cases = [
        (
            "configure_channel",
            json!({"channel": 2}),
            "channel",
            json!(3),
        ),
        (
            "get_measurement",
            json!({"item": "VPP"}),
            "item",
            json!("VMAX"),
        ),
        (
            "measure_between",
            json!({"item": "RRDelay"}),
            "source_b",
            json!(1),
        ),
        ("get_waveform", json!({}), "mode", json!("memory")),
    ];
    for (action, params, name, other) in cases {
        let rig = Rig::new(once(action, [set_in_text(&format!("/{name}"), other)]));
        assert_says(
            ends_as(Outcome::Unknown, &rig.scope, action, params),
            &format!("its `{name}` is not"),
        );
    }
}

#[test]
fn the_envelope_bounds_a_response_at_exactly_its_limits() {
    // `_meta` lies two levels down, and the response holds nine other values.
    let nested = |depth| (0..depth).fold(json!(0), |inner, _| json!([inner]));
    let nodes = |count: usize| json!(vec![0; count].chunks(65_536).collect::<Vec<_>>());
    let exact = (1_i64 << 53) - 1;
    let cases: [(Value, Value, &str); 5] = [
        (nested(14), nested(15), "16 levels"),
        (
            json!(vec![0; 65_536]),
            json!(vec![0; 65_537]),
            "65536 elements",
        ),
        (nodes(262_130), nodes(262_131), "262144 values"),
        (exact.into(), (exact + 1).into(), "2^53"),
        ((-exact).into(), (-exact - 1).into(), "2^53"),
    ];
    for (within, past, cause) in cases {
        let rig = Rig::new(once("identify", [set("/result/_meta", within)]));
        done(&rig.scope, "identify", json!({}));
        assert_refused("identify", set("/result/_meta", past), cause);
    }
}

#[test]
fn json_inside_text_is_bounded_too() {
    let cases = [
        (r#"{"a": 1, "a": 2}"#, "twice"),
        ("[NaN]", "not the declared JSON"),
        ("[9007199254740992]", "2^53"),
    ];
    for (text, cause) in cases {
        assert_refused("get_status", Step::Text(text.into()), cause);
    }
}

#[test]
fn each_message_and_output_has_its_own_byte_bound() {
    let text = |bytes| Step::Text("x".repeat(bytes));
    done(
        &Rig::new(once("identify", [text(4096)])).scope,
        "identify",
        json!({}),
    );
    assert_refused("identify", text(4097), "4097 bytes");
    assert_refused(
        "identify",
        set("/result/_meta", "x".repeat(4 << 20)),
        "4194304 are declared",
    );
    let rig = Rig::new(once("get_waveform", [text((1 << 20) + 1)]));
    assert_says(
        ends_as(Outcome::Unknown, &rig.scope, "get_waveform", json!({})),
        "1048576 are declared",
    );
}

#[test]
fn an_image_is_held_to_its_declared_bytes_and_pixels() {
    for (max_bytes, max_pixels, cause) in
        [(50, 6, "50 are declared"), (1000, 5, "most is 5 pixels")]
    {
        let rig = Rig::with(Scenario::default(), |it| {
            (it.tools[12].max_bytes, it.tools[12].output) = (max_bytes, Output::Png { max_pixels });
        });
        assert_says(
            ends_as(Outcome::Failed, &rig.scope, "get_screenshot", json!({})),
            cause,
        );
    }
}
