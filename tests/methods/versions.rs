//! Saving, numbering, retiring and comparing.

use std::fs;

use mhp::Error;
use mhp::ErrorKind::{InvalidValue, LimitViolation, NotSupported, UnknownName};
use mhp::methods::{DiffRequest, Draft, Filter, SourceKind, Status, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::bench::{ACTION, Bench, draft, refused, save, with};

#[test]
fn only_new_parameters_or_a_new_action_make_a_version() {
    let bench = Bench::new();
    let params = json!({"hold_s": 30});
    let first = bench.put("p/m", params.clone());
    assert_eq!((first.version, &*first.hash), (1, "e65bcd19f868"));
    let created = bench.get("m", Some("p"), None).unwrap().created;

    let relabelled = json!({"compounds": [" Water ", "water", "Acetone"]});
    let same = save(&bench, with(draft("p/m", params.clone()), relabelled))
        .unwrap()
        .saved;
    assert_eq!(
        (same.version, json!(same.compounds)),
        (1, json!(["acetone", "water"]))
    );
    assert!(!bench.root.join("p/m.history.jsonl").exists());

    let second = bench.put("p/m", json!({"hold_s": 30.0}));
    assert_eq!((second.version, &*second.hash), (2, "99ff6b1f20a0"));
    let moved = with(
        draft("p/m", json!({"hold_s": 30.0})),
        json!({"action": "purge"}),
    );
    assert_eq!(save(&bench, moved).unwrap().saved.version, 3);
    assert_eq!(bench.params("p/m", 1), params);
    assert_eq!(bench.params("p/m", 2), json!({"hold_s": 30.0}));
    assert_eq!(bench.get("p/m", None, None).unwrap().created, created);
    refused(
        bench.get("p/m", None, Some(4)),
        UnknownName,
        "its latest is 3",
    );
}

#[test]
fn descriptions_carry_over_until_replaced_or_cleared() {
    let bench = Bench::new();
    let origin = json!({"project": "q", "name": "o", "version": 2, "hash": "abc"});
    let described = json!({"notes": "first", "source": {"kind": "manual", "ref": "p. 4"}, "derived_from": origin});
    save(&bench, with(draft("m", json!({})), described)).unwrap();

    let kept = bench
        .save(draft("m", json!({"n": 2})), "other", None, |_, _| Ok(()))
        .unwrap()
        .saved;
    assert_eq!(kept.author.as_deref(), Some("bench"));
    assert_eq!(kept.notes.as_deref(), Some("first"));
    assert_eq!(json!(kept.derived_from), origin);

    let cleared = with(
        draft("m", json!({})),
        json!({"source": null, "notes": "ignored"}),
    );
    let card = bench
        .save(cleared, "other", Some("second"), |_, _| Ok(()))
        .unwrap()
        .saved;
    assert_eq!((card.source, card.notes.as_deref()), (None, Some("second")));
}

#[test]
fn a_typed_draft_comes_back_typed() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Program {
        flow: f64,
        cycles: u32,
    }
    let bench = Bench::new();
    bench.put("base", json!({}));
    let base = bench.get("base", None, None).unwrap();
    let typed = Draft::new(
        "m",
        Program {
            flow: 2.0,
            cycles: 2,
        },
    )
    .project("p")
    .compounds(["Toluene"])
    .source(SourceKind::VendorFile, "m.xml")
    .derived_from(&base.provenance());
    save(&bench, typed.into_value(ACTION).unwrap()).unwrap();

    let record = bench.get("p/m", None, None).unwrap();
    assert_eq!(
        record.params_as(),
        Ok(Program {
            flow: 2.0,
            cycles: 2
        })
    );
    assert_eq!(
        json!(record.source),
        json!({"kind": "vendor_file", "ref": "m.xml"})
    );
    assert_eq!(record.derived_from.unwrap().name, "base");
    refused(
        base.params_as::<Program>(),
        InvalidValue,
        "missing field `flow`",
    );
}

#[test]
fn a_refused_save_writes_nothing() {
    let bench = Bench::new();
    let refusal = Error::new(LimitViolation, "too hot").with("max", 300);
    let gated = bench.save(
        draft("m", json!({"t": 900})),
        "bench",
        None,
        |action, params| {
            assert_eq!((action, params), (ACTION, &json!({"t": 900})));
            Err(refusal.clone())
        },
    );
    assert_eq!(gated, Err(refusal));

    let deep = (0..70).fold(json!(1), |inner, _| json!([inner]));
    for (change, words) in [
        (json!({"name": "../m"}), "not a valid project id"),
        (json!({"name": "p/q/m"}), "not a valid method id"),
        (json!({"name": "a..b"}), "not a valid method id"),
        (json!({"name": "Fast"}), "lowercase"),
        (json!({"name": "p/m", "project": "q"}), "drop one"),
        (json!({"name": null}), "`name` is missing"),
        (json!({"action": "run_metod"}), "did you mean `run_method`"),
        (json!({"params": [1]}), "`params` must be a mapping"),
        (json!({"compounds": [" "]}), "at least one compound"),
        (json!({"version": 7}), "cannot set `version`"),
        (json!({"source": {"kind": "rumour"}}), "vendor_file"),
        (
            json!({"derived_from": {"project": "p", "name": "m"}}),
            "{project, name, version}",
        ),
        (json!({"params": {"deep": deep}}), "64 deep"),
        (
            json!({"params": {"wide": vec![json!({"a": 0}); 125_000]}}),
            "125000 mappings",
        ),
        (json!({"notes": "x".repeat(4 << 20)}), "4 MiB"),
    ] {
        refused(
            save(&bench, with(draft("m", json!({})), change)),
            InvalidValue,
            words,
        );
    }
    refused(bench.retire("m", None), UnknownName, "no method _shared/m");
    assert!(!bench.root.exists());
}

#[test]
fn retiring_hides_a_method_until_it_is_saved_again() {
    let bench = Bench::new();
    bench.put("p/m", json!({}));
    let retired = bench.retire("m", Some("p")).unwrap();
    assert_eq!(
        (retired.method.status, retired.method.version),
        (Status::Retired, 1)
    );
    assert_eq!(bench.retire("p/m", None), Ok(retired));
    assert!(bench.ids().is_empty());
    let all = bench
        .list(&Filter {
            retired: true,
            ..Filter::default()
        })
        .unwrap();
    assert_eq!((all.methods.len(), all.overview.count), (1, 0));

    assert_eq!(bench.put("p/m", json!({})).version, 2);
    assert_eq!(bench.ids(), ["p/m"]);
}

#[test]
fn dotted_names_keep_their_own_histories() {
    let bench = Bench::new();
    let names = ["a", "a.x", "a.y"];
    for n in 1..=2 {
        for name in names {
            bench.put(name, json!({"of": name, "n": n}));
        }
    }
    for name in names {
        assert_eq!(bench.params(name, 1), json!({"of": name, "n": 1}));
        assert_eq!(
            bench.lines(&format!("_shared/{name}.history.jsonl")).len(),
            1
        );
    }
}

#[test]
fn a_damaged_record_is_reported_kept_and_never_renumbered() {
    for (from, to, words) in [
        ("\"n\": 3", "\"n\": 99", "line 9: `hash` does not match"),
        ("params:", "params: [", "not YAML"),
        (
            "version: 3",
            "version: three",
            "`version` must be an integer",
        ),
    ] {
        let bench = Bench::new();
        bench.put_versions("p/m", 3);
        bench.edit("p/m.yaml", from, to);
        let edited = bench.read("p/m.yaml");
        refused(bench.get("p/m", None, None), UnknownName, words);
        assert!(bench.ids().is_empty());

        let saved = save(&bench, draft("p/m", json!({"n": 4}))).unwrap();
        assert_eq!(saved.saved.version, 4);
        let (_, kept) = saved.note.split_once("kept as methods/").unwrap();
        assert_eq!(bench.read(kept), edited);
        assert_eq!(bench.params("p/m", 2), json!({"n": 2}));
    }
}

#[test]
fn numbering_goes_on_after_a_record_is_deleted_or_put_back() {
    let bench = Bench::new();
    bench.put_versions("p/m", 1);
    let backup = bench.read("p/m.yaml");
    bench.put("p/m", json!({"n": 2}));
    bench.put("p/m", json!({"n": 3}));

    bench.write("p/m.yaml", backup);
    assert_eq!(bench.put("p/m", json!({"n": 4})).version, 4);
    assert_eq!(bench.put("p/m", json!({"n": 5})).version, 5);
    fs::remove_file(bench.root.join("p/m.yaml")).unwrap();
    assert_eq!(bench.put("p/m", json!({"n": 6})).version, 6);
    let archived = bench.lines("p/m.history.jsonl");
    assert_eq!(
        archived
            .iter()
            .map(|old| &old["version"])
            .collect::<Vec<_>>(),
        [1, 2, 4]
    );
}

#[test]
fn an_edited_history_entry_is_not_served() {
    let bench = Bench::new();
    bench.put_versions("m", 2);
    bench.edit("_shared/m.history.jsonl", "\"n\": 1", "\"n\": 7");
    refused(bench.get("m", None, Some(1)), UnknownName, "no version 1");
}

#[test]
fn a_diff_agrees_with_the_version_number() {
    for (before, after, changes) in [
        (
            json!({"t": 30, "u": 1}),
            json!({"t": 30.0, "u": 1}),
            json!({"t": {"from": 30, "to": 30.0}}),
        ),
        (
            json!({"t": [1]}),
            json!({"t": [true]}),
            json!({"t": {"from": [1], "to": [true]}}),
        ),
        (
            json!({"t": 0.0}),
            json!({"t": -0.0}),
            json!({"t": {"from": 0.0, "to": -0.0}}),
        ),
        (
            json!({}),
            json!({"t": null}),
            json!({"t": {"from": null, "to": null}}),
        ),
        (json!({"t": 1}), json!({"t": 1}), json!({})),
    ] {
        let bench = Bench::new();
        bench.put("p/m", before);
        let version = bench.put("p/m", after).version;
        let request = json!({"a": "m", "b": "m", "aVersion": 1, "bVersion": null, "project": "p"});
        let diff = bench
            .diff(&DiffRequest::deserialize(request).unwrap())
            .unwrap();
        assert_eq!(json!(diff.params), changes);
        assert_eq!(diff.same, version == 1);
        assert_eq!(json!(diff)["action"], Value::Null);
    }
}

#[test]
fn a_device_without_method_driven_actions_answers_empty() {
    let bench = Bench::new();
    bench.put("m", json!({}));
    let store = Store::new(Some(bench.root.clone()), Vec::new());
    let note = "this device declares no method-driven action";
    assert_eq!(
        json!(store.list(&Filter::default()).unwrap()),
        json!({"methods": [], "count": 0, "compounds": [], "projects": [], "actions": [], "method_driven": [], "note": note})
    );
    assert_eq!(
        json!(store.find("", None, None).unwrap()),
        json!({"choice": "none", "candidates": [], "ask": null, "note": note})
    );
    let error = refused(store.get("m", None, None), NotSupported, note);
    assert_eq!(json!(error.data()), json!({"capability": "methods"}));
    refused(save(&store, draft("m", json!({}))), NotSupported, note);
    refused(store.retire("m", None), NotSupported, note);
    refused(store.diff(&DiffRequest::default()), NotSupported, note);
}

#[test]
fn a_device_without_a_folder_cannot_save() {
    let store = Store::new(None, vec![ACTION.into()]);
    assert_eq!(store.overview().unwrap().count, 0);
    assert_eq!(
        json!(store.find("x", None, None).unwrap())["choice"],
        "none"
    );
    refused(
        save(&store, draft("m", json!({}))),
        NotSupported,
        "package folder",
    );
}
