//! Listing and finding.

use mhp::ErrorKind::InvalidValue;
use mhp::methods::{Filter, Found, Listing};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::bench::{Bench, draft, ids, refused, save, with};

/// The ids found, and the project that is new.
fn find(bench: &Bench, project: Option<&str>) -> Value {
    let found = bench.find(" Ethanol ", project, None).unwrap();
    assert_eq!(Found::deserialize(json!(found)).unwrap(), found);
    let cards = match &found {
        Found::One { method, .. } => vec![*method.clone()],
        Found::Several { candidates, .. } | Found::None { candidates, .. } => candidates.clone(),
    };
    let wire = json!(found);
    json!([wire["choice"], ids(&cards), wire["newProject"]])
}

#[test]
fn a_project_comes_before_shared_and_shared_before_others() {
    let bench = Bench::new();
    assert_eq!(find(&bench, Some("p")), json!(["none", [], "p"]));
    bench.put("q/a", json!({}));
    assert_eq!(find(&bench, Some("p")), json!(["one", ["q/a"], "p"]));
    bench.put("r/b", json!({}));
    assert_eq!(find(&bench, None), json!(["several", ["r/b", "q/a"], null]));
    bench.put("c", json!({}));
    assert_eq!(find(&bench, Some("p")), json!(["one", ["_shared/c"], "p"]));
    assert_eq!(
        find(&bench, Some("_shared")),
        json!(["one", ["_shared/c"], null])
    );
    bench.put("p/d", json!({}));
    assert_eq!(find(&bench, Some("p")), json!(["one", ["p/d"], null]));
    bench.retire("p/d", None).unwrap();
    assert_eq!(find(&bench, Some("p")), json!(["one", ["_shared/c"], "p"]));

    let other_action = bench.find("ethanol", None, Some("purge")).unwrap();
    assert!(matches!(other_action, Found::None { .. }));
    refused(bench.find(" ", None, None), InvalidValue, "compound");
    refused(
        bench.find("x", Some(".."), None),
        InvalidValue,
        "project id",
    );
}

#[test]
fn filters_narrow_the_list_but_not_the_overview() {
    let bench = Bench::new();
    bench.put("p/a", json!({}));
    let other =
        json!({"action": "purge", "compounds": [], "compound": "Water", "notes": "Café column"});
    save(&bench, with(draft("q/b", json!({})), other)).unwrap();
    for (filter, expected) in [
        (
            json!({"compound": null, "project": "", "retired": null}),
            vec!["q/b", "p/a"],
        ),
        (json!({"compound": "WATER"}), vec!["q/b"]),
        (json!({"project": "p"}), vec!["p/a"]),
        (json!({"action": "purge"}), vec!["q/b"]),
        (json!({"query": "COLUMN café"}), vec!["q/b"]),
        (json!({"query": "column ethanol"}), vec![]),
    ] {
        let listing = bench.list(&Filter::deserialize(filter).unwrap()).unwrap();
        assert_eq!(ids(&listing.methods), expected);
        assert_eq!(
            json!(listing.overview),
            json!({"count": 2, "compounds": ["ethanol", "water"], "projects": ["p", "q"],
                   "actions": ["purge", "run_method"], "method_driven": ["run_method", "purge"]})
        );
        assert_eq!(Listing::deserialize(json!(listing)).unwrap(), listing);
    }
}
