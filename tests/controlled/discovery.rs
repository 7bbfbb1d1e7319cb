use mhp::Outcome;
use mhp::controlled::Lane;
use mhp_fixtures::rigol::Step;
use serde_json::json;

use crate::rig::{Rig, once, run, set};
use crate::support::{assert_says, done, ends_as};

#[test]
fn a_list_that_differs_in_any_way_fails_the_command_before_its_call() {
    let schema = "/result/tools/3/inputSchema";
    let cases = [
        (
            set("/result/tools/0/name", "scpi_command"),
            "`scpi_command`, which is not declared",
        ),
        (
            set("/result/tools/0/name", "get_status"),
            "lacks the declared tool `identify`",
        ),
        (
            set("/result/tools/1/name", "identify"),
            "lists `identify` twice",
        ),
        (set("/result/tools/0/name", 1), "has no name"),
        (set("/result/tools", json!({})), "no list"),
        (set("/result/nextCursor", "2"), "more pages"),
        (
            set(&format!("{schema}/additionalProperties"), true),
            "additionalProperties` is true",
        ),
        (
            set(&format!("{schema}/properties/channel/maximum"), 8),
            "channel.maximum` is 8, and must be 4",
        ),
        (
            set(&format!("{schema}/properties/raw"), json!({})),
            "raw` is {}, and must be absent",
        ),
        (Step::ProtocolError, "protocol error"),
    ];
    for (step, cause) in cases {
        let rig = Rig::new(once("tools/list", [step]));
        assert_says(
            ends_as(Outcome::Failed, &rig.scope, "run_control", run()),
            cause,
        );
        assert_eq!(rig.calls(Lane::Ordinary), []);
    }
}

#[test]
fn descriptions_and_annotations_grant_nothing() {
    let claims = [
        set("/result/tools/9/annotations", json!({"readOnlyHint": true})),
        set("/result/tools/9/description", "Safe to retry."),
    ];
    let rig = Rig::new(once("tools/list", claims).once("get_measurement", [Step::Lose]));
    done(&rig.scope, "identify", json!({}));
    ends_as(
        Outcome::Unknown,
        &rig.scope,
        "get_measurement",
        json!({"item": "VPP"}),
    );
}

#[test]
fn the_stop_needs_no_discovery() {
    let rig = Rig::new(once("tools/list", [Step::ProtocolError]));
    assert!(rig.scope.estop("test").unwrap().report().stopped);
    assert_eq!(rig.server.requests().len(), 2);
}
