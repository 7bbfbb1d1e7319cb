use std::io::Cursor;

use mhp::lab::directory::Directory;
use serde_json::{Value, json};

use crate::bench;

pub fn ask(directory: &Directory, calls: &[(&str, Value)]) -> Vec<Value> {
    let line = |(method, params): &(_, _)| json!({"id": 1, "method": method, "params": params});
    let input: String = calls.iter().map(|it| format!("{}\n", line(it))).collect();
    let mut output = Vec::new();
    directory.serve(Cursor::new(input), &mut output).unwrap();
    let lines = str::from_utf8(&output).unwrap().lines();
    lines.map(|it| serde_json::from_str(it).unwrap()).collect()
}

#[test]
fn it_is_searched_and_counted_on_a_stream() {
    let calls = [
        ("initialize", json!({})),
        (
            "directory/search",
            json!({"query": "stirs", "class": null, "location": ""}),
        ),
        ("directory/get", json!({"id": "arm"})),
        ("directory/stats", json!({})),
    ];
    let replies = ask(&bench(), &calls);
    assert_eq!(replies[0]["result"]["role"], "directory");
    assert_eq!(replies[0]["result"]["capabilities"]["devices"], 4);
    let hit = &replies[1]["result"]["results"][0];
    assert_eq!(
        [&hit["id"], &hit["state"], &hit["target"]],
        ["hot", "busy", "stdio:unused"]
    );
    assert_eq!(replies[2]["result"]["class"], "robot");
    assert_eq!(replies[3]["result"]["by_class"]["thermocycler"], 2);
    assert_eq!(replies[3]["result"]["by_state"], json!({"busy": 1}));
}

#[test]
fn mistakes_are_named() {
    for (method, params, code, word) in [
        ("directory/get", json!({"id": "nope"}), -32040, "nope"),
        (
            "directory/search",
            json!({"limit": 0}),
            -32602,
            "from 1 to 1000",
        ),
        ("directory/search", json!({"state": "free"}), -32602, "idle"),
        (
            "directory/search",
            json!({"locaton": "x"}),
            -32602,
            "`location`",
        ),
        (
            "directory/search",
            json!({"query": "x".repeat(5000)}),
            -32602,
            "4096",
        ),
        ("safety/estop", json!({}), -32601, "directory"),
    ] {
        let error = &ask(&bench(), &[(method, params)])[0]["error"];
        assert_eq!(error["code"], code);
        assert!(error["message"].as_str().unwrap().contains(word), "{error}");
    }
}
