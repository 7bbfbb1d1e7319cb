//! One folder, used in turn with Python `openmhp`.

use std::env;
use std::io::Write;
use std::process::{Command, Stdio};

use mhp::methods::{Filter, Run};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::bench::{Bench, draft, save, with};
use crate::spelling::{awkward_params, by_hand};

/// Makes each call, `[name, arguments...]`, on Python's store.
fn python(bench: &Bench, calls: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut child = Command::new(env::var_os("MHP_PYTHON").unwrap())
        .args([
            "-X",
            "utf8",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/methods/peer.py"),
        ])
        .arg(&bench.root)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let calls = Value::from_iter(calls).to_string();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(calls.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn each_reads_what_the_other_saved() {
    let bench = Bench::new();
    let samples = awkward_params(400);
    let named = |project| {
        samples
            .iter()
            .enumerate()
            .map(move |(n, params)| (format!("{project}/m{n}"), params))
    };
    for (id, params) in named("ours") {
        bench.put(&id, params.clone());
    }
    let read = python(&bench, named("ours").map(|(id, _)| json!(["get", id])));
    for ((id, _), record) in named("ours").zip(read) {
        assert_eq!(json!(bench.get(&id, None, None).unwrap()), record);
    }

    python(
        &bench,
        named("theirs").map(|(id, params)| json!(["save", draft(&id, params.clone())])),
    );
    // Python cannot read back all that it writes, so the two lists are compared, not the samples.
    let listed = python(&bench, [json!(["list"])]).remove(0);
    assert_eq!(
        json!(bench.list(&Filter::default()).unwrap().methods),
        listed
    );
    assert!(listed.as_array().unwrap().len() > 700);
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn the_two_take_turns_on_one_method() {
    let bench = Bench::new();
    let their_save =
        |n: u64| python(&bench, [json!(["save", draft("p/m", json!({"n": n}))])]).remove(0);
    assert_eq!(their_save(1)["version"], 1);
    assert_eq!(bench.put("p/m", json!({"n": 1})).version, 1);
    assert_eq!(bench.put("p/m", json!({"n": 2})).version, 2);
    // A torn line, which Python will append straight after.
    bench.write(
        "p/m.history.jsonl",
        bench.read("p/m.history.jsonl") + r#"{"action": "ru"#,
    );
    assert_eq!(their_save(3)["version"], 3);
    assert_eq!(bench.params("p/m", 2), json!({"n": 2}));
    python(&bench, [json!(["retire", "p/m"])]);
    assert!(bench.ids().is_empty());
    assert_eq!(bench.put("p/m", json!({"n": 4})).version, 4);
    bench.retire("p/m", None).unwrap();
    assert_eq!(their_save(5)["version"], 5);

    let provenance = bench.get("p/m", None, None).unwrap().provenance();
    let run = Run {
        job: "job_1",
        session: "s",
        state: "done",
        project: None,
        result: &json!(1),
    };
    bench.record_run(&provenance, run).unwrap();
    bench.write("p/broken.yaml", "[");
    bench.put("p/broken", json!({}));
    assert_eq!(python(&bench, [json!(["problems"])]), [json!([])]);
    for version in [1, 3, 4, 5] {
        let ours = bench.get("p/m", None, Some(version)).unwrap();
        assert_eq!(ours.params, json!({"n": version}));
        assert_eq!(
            python(&bench, [json!(["get", "p/m", null, version])]),
            [json!(ours)]
        );
    }
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn histories_that_python_pooled_are_told_apart() {
    let bench = Bench::new();
    let names = ["a.x", "a.y", "a"];
    let saves =
        (1..=2).flat_map(|n| names.map(|name| json!(["save", draft(name, json!({name: n}))])));
    python(&bench, saves);
    for name in names {
        assert_eq!(bench.put(name, json!({name: 3})).version, 3);
        for n in 1..=3 {
            assert_eq!(bench.params(name, n), json!({name: n}));
        }
    }
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn find_chooses_as_python_does() {
    let bench = Bench::new();
    for (id, compounds) in [
        ("p/a", "w"),
        ("p/b", "w"),
        ("p/c", "x"),
        ("d", "x"),
        ("q/e", "y"),
        ("r/f", "y"),
    ] {
        save(
            &bench,
            with(draft(id, json!({})), json!({"compounds": compounds})),
        )
        .unwrap();
    }
    let projects = [None, Some("p"), Some("q"), Some("new"), Some("_shared")];
    let questions = || {
        ["w", "X", "y", "z"]
            .into_iter()
            .flat_map(|compound| projects.map(|project| (compound, project)))
    };
    let answers = python(
        &bench,
        questions().map(|(compound, project)| json!(["find", compound, project])),
    );
    let unworded = |found: Value| {
        let worded = json!({"ask": found["ask"].is_string(), "why": found["why"].is_string()});
        with(found, worded)
    };
    for ((compound, project), theirs) in questions().zip(answers) {
        let ours = json!(bench.find(compound, project, None).unwrap());
        assert_eq!(unworded(ours), unworded(theirs));
    }
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn whatever_pyyaml_loads_is_loaded_alike() {
    let spelling = prop_oneof![
        "[-+]?[0-9:._eExb+-]{1,7}",
        "2026-[01]?[1-2]-[0-2]?[1-9]([Tt ] ?[01]?[0-9]:30:59(\\.[0-9]{0,8})? ?(Z|[-+][01]?[0-9](:30)?)?)?",
        "(a|1|on| |: |:|, |- |\\? |\\[|\\]|\\{|\\}|'|\"|\\\\|#|\\||>|-|\\+|&a |\\*a|<<: |!!str |! |\t|\n|\r\n|\n  |\n    ){1,9}",
        "[|>][-+]?2?(\n {0,6}(a|# b|))+\n?",
    ];
    let mut runner = TestRunner::deterministic();
    let spellings: Vec<String> = (0..20_000)
        .map(|_| spelling.new_tree(&mut runner).unwrap().current())
        .collect();
    let bench = Bench::new();
    let loaded = python(
        &bench,
        spellings
            .iter()
            .map(|spelling| json!(["load", format!("params:\n  x: {spelling}")])),
    );
    let (mut compared, mut differences) = (0, Vec::new());
    for (spelling, theirs) in spellings.iter().zip(loaded) {
        let Some(hash) = theirs[1].as_str() else {
            continue;
        };
        bench.write("p/m.yaml", by_hand(hash, spelling));
        compared += 1;
        match bench.get("p/m", None, None) {
            Ok(record) if record.params == theirs[0] => {}
            // The spelling ran on into a key of the record itself.
            Err(error) if error.to_string().contains("unknown key") => {}
            ours => differences.push(format!("{spelling:?}: {} but {ours:?}", theirs[0])),
        }
    }
    assert!(compared > 10_000);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
