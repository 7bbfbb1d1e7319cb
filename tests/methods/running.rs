//! Resolving an invocation, and recording its run.

use mhp::Error;
use mhp::ErrorKind::{InvalidValue, MethodRequired, UnknownName};
use mhp::methods::{MethodRef, Resolved, Run, Selection};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bench::{ACTION, Bench, refused, with};

fn invoke(bench: &Bench, request: Value) -> Result<Resolved, Error> {
    let selection = Selection::deserialize(&request).unwrap();
    let action = request["name"].as_str().unwrap_or(ACTION);
    bench.resolve(action, &selection, request.get("params").cloned())
}

#[test]
fn explicit_params_win_over_overrides_and_overrides_over_the_method() {
    let bench = Bench::new();
    let hash = bench
        .put("p/m", json!({"a": 1, "b": 1, "c": {"deep": 1}}))
        .hash;
    let provenance = json!({"project": "p", "name": "m", "version": 1, "hash": hash});
    let plain = invoke(&bench, json!({"method": "p/m", "params": {}})).unwrap();
    assert_eq!(json!(plain.provenance), provenance);
    assert_eq!(plain.project.as_deref(), Some("p"));

    let method = MethodRef::new("m").project("p").with("b", 2).with("c", 2);
    let run = invoke(
        &bench,
        json!({"method": method, "params": {"c": {}}, "project": "q"}),
    )
    .unwrap();
    assert_eq!(run.params, json!({"a": 1, "b": 2, "c": {}}));
    assert_eq!(
        json!(run.provenance),
        with(provenance, json!({"overrides": {"b": 2, "c": {}}}))
    );
    assert_eq!(run.project.as_deref(), Some("q"));
    assert_eq!(run.provenance.unwrap().to_string(), "p/m v1 with overrides");
    assert_eq!(bench.params("p/m", 1)["b"], 1);
}

#[test]
fn a_retired_method_does_not_run_at_any_version() {
    let bench = Bench::new();
    bench.put_versions("m", 2);
    let pinned = json!({"method": MethodRef::new("m").version(1)});
    assert_eq!(
        invoke(&bench, pinned.clone()).unwrap().params,
        json!({"n": 1})
    );
    bench.retire("m", None).unwrap();
    refused(invoke(&bench, pinned), InvalidValue, "retired");
    refused(
        invoke(&bench, json!({"method": "m"})),
        InvalidValue,
        "retired",
    );
}

#[test]
fn a_wrong_reference_is_refused() {
    let bench = Bench::new();
    let card = bench.put("m", json!({}));
    assert!(invoke(&bench, json!({"method": card})).is_ok());
    refused(
        invoke(&bench, json!({"method": "x"})),
        UnknownName,
        "no method",
    );
    refused(
        invoke(&bench, json!({"method": "m", "name": "purge"})),
        InvalidValue,
        "is for action",
    );
    refused(
        invoke(&bench, json!({"method": "m", "params": 3})),
        InvalidValue,
        "object",
    );
    for (method, words) in [
        (
            json!({"name": "m", "overides": {"t": 1}}),
            "did you mean `overrides`",
        ),
        (json!({"name": "m", "version": "1"}), "invalid type"),
        (json!({"project": "p"}), "missing field `name`"),
        (json!(["m"]), "is a name or"),
    ] {
        refused(MethodRef::try_from(method), InvalidValue, words);
    }
}

#[test]
fn an_action_that_needs_a_method_says_what_to_ask() {
    let bench = Bench::new();
    let ask = |request| json!(refused(invoke(&bench, request), MethodRequired, ACTION).data());
    assert_eq!(ask(json!({}))["choice"], "none");
    let card = bench.put("q/m", json!({}));

    let data = ask(json!({"params": {}, "project": "p"}));
    assert_eq!(data["candidates"], json!([card]));
    assert!(data["ask"].as_str().unwrap().contains("q/m"));
    let request = json!({"project": "p", "compound": "ethanol"});
    let found = json!(bench.find("ethanol", Some("p"), Some(ACTION)).unwrap());
    assert_eq!(
        ask(request.clone()),
        with(with(found, request), json!({"action": ACTION}))
    );

    let ordinary = invoke(&bench, json!({"name": "open_door"})).unwrap();
    assert_eq!((ordinary.params, ordinary.provenance), (json!({}), None));
}

#[test]
fn explicit_params_get_a_hint_until_the_project_has_a_method() {
    let bench = Bench::new();
    let request = json!({"params": {"t": 1}, "project": "p", "compound": "ethanol"});
    let hint = || invoke(&bench, request.clone()).unwrap().hint;
    bench.put("shared", json!({}));
    assert!(hint().unwrap().contains("methods/save"));
    for id in ["p/one", "p/two"] {
        bench.put(id, json!({}));
        assert_eq!(hint(), None);
    }
}

#[test]
fn runs_are_appended_with_a_digest_of_the_result() {
    let bench = Bench::new();
    bench.put("p/m", json!({}));
    let resolved = invoke(&bench, json!({"method": "p/m", "params": {"t": 1.0}})).unwrap();
    let provenance = resolved.provenance.unwrap();
    let result = json!({"action": ACTION, "params": {"hold_s": 30.0}});
    for (state, result) in [("done", &result), ("failed", &Value::Null)] {
        let run = Run {
            job: "job_1",
            session: "s",
            state,
            project: Some("q"),
            result,
        };
        bench.record_run(&provenance, run).unwrap();
    }
    let runs = bench.lines("p/m.runs.jsonl");
    assert_eq!(
        runs[0],
        json!({"ts": runs[0]["ts"].as_f64().unwrap(), "job": "job_1", "session": "s", "state": "done",
               "overrides": {"t": 1.0}, "project": "q", "result_digest": "99ff6b1f20a0"})
    );
    assert_eq!(runs[1].get("result_digest"), Some(&Value::Null));
}
