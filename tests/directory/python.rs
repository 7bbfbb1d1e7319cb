use std::process::{Command, Stdio};

use mhp::lab::directory::{Directory, Entry};
use serde_json::{Value, json};

use crate::cards::manifest;
use crate::serving::ask;

fn python(order: &Value) -> Vec<Value> {
    let python = std::env::var_os("MHP_PYTHON").expect("set MHP_PYTHON");
    let mut peer = Command::new(python)
        .args(["-c", include_str!("peer.py")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    serde_json::to_writer(peer.stdin.take().unwrap(), order).unwrap();
    serde_json::from_slice(&peer.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn scores_and_order_are_pythons() {
    let manifest = manifest(2000);
    let mut searches = Vec::new();
    for row in &manifest[..40] {
        let card = &row["card"];
        for query in [
            &card["description"],
            &card["id"],
            &json!("lid lid TEMP"),
            &json!(""),
        ] {
            searches.extend([
                json!({"query": query, "limit": 40}),
                json!({"query": query, "class": card["class"], "tags": card["tags"]}),
                json!({"query": query, "location": "BAY 1", "state": "unknown"}),
            ]);
        }
    }
    searches.iter_mut().for_each(|it| it["live"] = false.into());
    let theirs = python(&json!({"manifest": manifest, "searches": searches}));

    let entries: Vec<Entry> = serde_json::from_value(manifest.into()).unwrap();
    let calls: Vec<_> = searches
        .into_iter()
        .map(|it| ("directory/search", it))
        .collect();
    let ours = ask(&Directory::from_iter(entries), &calls);
    assert_eq!((ours.len(), theirs.len()), (480, 480));
    assert_eq!(theirs[0]["results"].as_array().unwrap().len(), 40);
    for ((ours, theirs), call) in ours.iter().zip(&theirs).zip(&calls) {
        assert_eq!(&ours["result"], theirs, "{call:?}");
    }
}

#[cfg(feature = "http")]
#[test]
#[ignore = "needs MHP_PYTHON"]
fn pythons_client_searches_it_over_http() {
    let listener = mhp::http::Http::at("0").bind().unwrap();
    let server = crate::bench().serve_http(listener).unwrap();
    let found = python(&json!({"url": server.url(), "searches": [{"query": "stirs"}]}));
    assert_eq!(found[0]["results"][0]["id"], "hot");
}
