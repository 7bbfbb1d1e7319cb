//! The client against recordings of the real upstream server.

use mhp::Outcome;
use mhp::controlled::Lane;
use mhp_fixtures::rigol::{Rigol, Step};
use serde_json::{Value, json};

use crate::rig::{Rig, assert_refused, once, run, set};
use crate::support::{assert_says, attempt, ends_as};

fn recording(name: &str) -> String {
    let shared = std::env::var("MHP_SHARED").expect("set MHP_SHARED");
    std::fs::read_to_string(format!("{shared}/rigol/{name}")).unwrap()
}

/// Replies as the real server did to its request `id`.
fn native(id: u64) -> Step {
    let session = recording("native-session.jsonl");
    let mut lines = session.lines().map(|it| it.parse::<Value>().unwrap());
    let reply = lines.find(|it| it["dir"] == "in" && it["frame"]["id"] == id);
    set("/result", reply.unwrap()["frame"]["result"].take())
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn the_native_discovery_is_refused_for_its_open_schema() {
    let rig = Rig::new(once("tools/list", [native(2)]));
    let error = ends_as(Outcome::Failed, &rig.scope, "identify", json!({}));
    assert_says(
        error,
        "`inputSchema.additionalProperties` is absent, and must be false",
    );
    assert_eq!(rig.calls(Lane::Ordinary), []);
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn native_dual_results_and_errors_are_refused() {
    assert_refused("identify", native(3), "`structuredContent` beside");
    assert_refused("identify", native(19), "Connection closed by instrument.");
    for (tool, id, params, cause) in [
        ("run_control", 5, run(), "`structuredContent` beside"),
        ("get_waveform", 17, json!({}), "error"),
    ] {
        let rig = Rig::new(once(tool, [native(id)]));
        assert_says(ends_as(Outcome::Unknown, &rig.scope, tool, params), cause);
    }
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn the_declared_outputs_accept_every_recorded_result_but_a_garbled_one() {
    let cases: Vec<Value> = serde_json::from_str(&recording("cases.json")).unwrap();
    let mut tools = std::collections::HashSet::new();
    for case in cases
        .iter()
        .filter(|it| it["is_error"] == false && it["result"].get("error").is_none())
    {
        let (tool, result) = (case["tool"].as_str().unwrap(), &case["result"]);
        let step = match result {
            Value::String(text) => Step::Text(text.clone()),
            _ if tool == "get_screenshot" => set("/result/content/0/data", result["data"].clone()),
            _ => Step::Text(result.to_string()),
        };
        let mut params = case["arguments"].as_object().unwrap().clone();
        params.retain(|name, value| !name.starts_with("position_") && !value.is_null());
        let receipt = attempt(&Rig::new(once(tool, [step])).scope, tool, params.into()).unwrap();
        // The server passes a measurement on as text when the scope's reply is no number.
        let is_garbled = result["value"].is_string();
        assert_eq!(
            receipt.outcome,
            if is_garbled {
                Outcome::Unknown
            } else {
                Outcome::Done
            },
            "{}: {:?}",
            case["name"],
            receipt.error
        );
        tools.insert(tool);
    }
    assert_eq!(tools.len(), Rigol::declaration().tools.len());
}
