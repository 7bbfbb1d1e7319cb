//! What is sent: limits, maps, the selection and the prerequisite.

use std::thread;

use mhp::controlled::Lane;
use mhp::{DeviceState, ErrorKind, Outcome};
use mhp_fixtures::rigol::tools::{ConfigureTriggerEdge, CursorType, Slope};
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario, Step};
use serde_json::{Value, json};

use crate::rig::{Rig, once, run, set_in_text};
use crate::support::{assert_says, attempt, done, ends_as};

#[test]
fn arguments_pass_unchanged_with_no_default() {
    let rig = Rig::healthy();
    let given = json!({"channel": 2, "scale": 0.25, "probe_ratio": 10, "invert": false});
    let readback = done(&rig.scope, "configure_channel", given.clone());
    assert_eq!(
        (rig.last_arguments(), readback.get("invert")),
        (given, None)
    );
    done(&rig.scope, "get_waveform", json!({}));
    assert_eq!(rig.last_arguments(), json!({}));
}

#[test]
fn null_is_refused_and_a_typed_none_is_left_out() {
    let server = FakeServer::default();
    let scope = Rigol::over(server.clone()).start().unwrap();
    let null = json!({"slope": null});
    let refusal = attempt(&scope.untyped(), "configure_trigger_edge", null).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::InvalidValue);
    assert!(server.requests().is_empty());

    let slope = Some(Slope("NEGative".into()));
    let params = ConfigureTriggerEdge {
        slope,
        ..Default::default()
    };
    let request = scope
        .control()
        .unwrap()
        .invoke(Rigol::CONFIGURE_TRIGGER_EDGE, params);
    request.run().unwrap();
    let sent = json!(server.requests().pop());
    assert_eq!(sent["params"]["arguments"], json!({"slope": "NEGative"}));
}

#[test]
fn every_acquisition_action_and_cursor_mode_is_available() {
    let rig = Rig::healthy();
    for action in ["run", "stop", "single", "autoset", "clear", "force_trigger"] {
        done(&rig.scope, "run_control", json!({"action": action}));
    }
    for (mode, read) in [("MANual", "MAN"), ("TRACk", "TRAC"), ("OFF", "OFF")] {
        assert_eq!(
            done(&rig.scope, "configure_cursors", json!({"mode": mode}))["mode"],
            read
        );
        done(&rig.scope, "get_cursor_values", json!({}));
    }
}

#[test]
fn an_operator_required_number_is_refused_until_an_overlay_limits_it() {
    let bare = Rigol::over(FakeServer::default())
        .start()
        .unwrap()
        .untyped();
    let refused = attempt(&bare, "configure_timebase", json!({"scale": 1})).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::LimitViolation);
    done(&bare, "configure_timebase", json!({}));

    let rig = Rig::healthy();
    let past = [
        ("configure_timebase", json!({"scale": 1_000_001})),
        ("configure_channel", json!({"channel": 5})),
        ("get_waveform", json!({"max_points": 9})),
    ];
    for (action, params) in past {
        let refused = attempt(&rig.scope, action, params).unwrap_err();
        assert_eq!(refused.kind(), ErrorKind::LimitViolation);
    }
    assert!(rig.server.requests().is_empty());
}

#[test]
fn leaving_an_argument_out_does_not_get_round_an_overlay_that_excludes_its_default() {
    let folder = tempfile::tempdir().unwrap();
    let overlay = folder.path().join("overlay.yaml");
    let rules = "devices: {sim-rigol: {get_waveform: {channel: {min: 2}}}}";
    std::fs::write(&overlay, rules).unwrap();
    let scope = Rigol::over(FakeServer::default())
        .overlay(overlay)
        .start()
        .unwrap()
        .untyped();
    assert_says(
        attempt(&scope, "get_waveform", json!({})).unwrap_err(),
        "channel: this required integer is missing",
    );
    done(&scope, "get_waveform", json!({"channel": 2}));
}

#[test]
fn explicit_cursor_bindings_add_their_constants_and_the_plain_one_takes_no_position() {
    let rig = Rig::healthy();
    for (action, axis) in [
        ("configure_cursors_time", "TIME"),
        ("configure_cursors_amplitude", "AMPLitude"),
    ] {
        done(&rig.scope, action, json!({"position_b": 2}));
        assert_eq!(
            rig.last_arguments(),
            json!({"mode": "MANual", "cursor_type": axis, "position_b": 2})
        );
    }
    let unitless = attempt(&rig.scope, "configure_cursors", json!({"position_a": 1}));
    assert_eq!(unitless.unwrap_err().kind(), ErrorKind::InvalidValue);
}

fn both_axes() -> Value {
    json!({"time_position_a": 1, "time_position_b": 2, "voltage_position_a": 3})
}

#[test]
fn the_retained_cursor_type_picks_one_axis_and_is_not_sent() {
    let cases = [
        (
            CursorType::Time,
            json!({"mode": "MANual", "position_a": 1, "position_b": 2}),
        ),
        (
            CursorType::Amplitude,
            json!({"mode": "MANual", "position_a": 3}),
        ),
    ];
    for (cursor_type, sent) in cases {
        let rig = Rig::new(Scenario {
            cursor_type,
            ..Scenario::default()
        });
        done(&rig.scope, "configure_cursors_current", both_axes());
        let expected = [
            ("configure_cursors".to_owned(), json!({"mode": "MANual"})),
            ("get_cursor_values".to_owned(), json!({})),
            ("configure_cursors".to_owned(), sent),
        ];
        assert_eq!(rig.calls(Lane::Ordinary), expected);
    }
}

#[test]
fn a_malformed_selector_after_the_preparation_leaves_the_effect_unconfirmed() {
    let off = Step::Text(json!({"mode": "OFF", "note": "none"}).to_string());
    let cases = [
        (set_in_text("/type", "identify"), "selects no map"),
        (set_in_text("/type", 7), "result.type"),
        (off, "has no `type`"),
        (Step::Lose, "the reply was lost"),
    ];
    for (step, cause) in cases {
        let rig = Rig::new(once("get_cursor_values", [step]));
        assert_says(
            ends_as(
                Outcome::Unknown,
                &rig.scope,
                "configure_cursors_current",
                both_axes(),
            ),
            cause,
        );
        assert_eq!(
            rig.tools(Lane::Ordinary),
            ["configure_cursors", "get_cursor_values"]
        );
        assert_eq!(rig.state(), DeviceState::Fault);
    }
}

#[test]
fn a_memory_waveform_needs_a_fresh_stop_and_none_is_issued_for_the_caller() {
    let (rig, memory) = (Rig::healthy(), json!({"mode": "memory"}));
    done(&rig.scope, "get_waveform", memory.clone());
    done(&rig.scope, "run_control", run());
    let error = ends_as(Outcome::Failed, &rig.scope, "get_waveform", memory);
    assert_eq!(error.data()["reason"], "precondition_unmet");
    done(&rig.scope, "get_waveform", json!({}));
    let expected = [
        "get_status",
        "get_waveform",
        "run_control",
        "get_status",
        "get_waveform",
    ];
    assert_eq!(rig.tools(Lane::Ordinary), expected);
    assert_eq!(rig.calls(Lane::Protective), []);
}

#[test]
fn a_prerequisite_applies_to_a_default_too() {
    let rig = Rig::with(Scenario::default(), |it| {
        it.tools[11].prerequisite.as_mut().unwrap().when = "screen".into();
    });
    done(&rig.scope, "get_waveform", json!({}));
    assert_eq!(rig.tools(Lane::Ordinary), ["get_status", "get_waveform"]);
}

#[test]
fn nothing_comes_between_a_prerequisite_and_its_effect() {
    let rig = Rig::new(once("get_status", [Step::Hold]));
    thread::scope(|threads| {
        threads.spawn(|| done(&rig.scope, "get_waveform", json!({"mode": "memory"})));
        rig.await_held();
        threads.spawn(|| rig.scope.read_named("trigger_status").unwrap());
        let setting = json!({"name": "run_control", "params": run()});
        let reply = crate::support::Session::of(&rig.scope).ask("actions/invoke", setting);
        assert_eq!(reply["error"]["code"], ErrorKind::DeviceBusy.code());
        rig.server.release();
    });
    assert_eq!(
        rig.tools(Lane::Ordinary),
        ["get_status", "get_waveform", "get_status"]
    );
}
