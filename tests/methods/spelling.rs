//! Records as people and programs spell them, and their hashes.

use std::path::Path;
use std::{env, fs};

use mhp::ErrorKind::UnknownName;
use mhp::methods::{Draft, Store};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::bench::{ACTION, Bench, refused, save};

/// A record whose last key is the parameter `x`, spelt as given.
pub fn by_hand(hash: &str, spelling: &str) -> String {
    format!(
        "# tuned on the bench\nname: m\nproject: p\naction: {ACTION}\ncompounds: Ethanol\nversion: 1\n\
         hash: '{hash}'\ncreated: 1\nupdated: 2\nvalidated:\nstatus: active\nparams:\n  x: {spelling}"
    )
}

#[test]
fn values_have_their_yaml_1_1_types() {
    let bench = Bench::new();
    for (spelling, value) in [
        (
            "[yes, No, ON, off, y, n, tRue]",
            json!([true, false, true, false, "y", "n", "tRue"]),
        ),
        ("[~, Null, '', nil]", json!([null, null, "", "nil"])),
        (
            "[012, 0x1F, 0b11, 1_000, -1:30, +7]",
            json!([10, 31, 3, 1000, -90, 7]),
        ),
        (
            "[089, 0o17, 1:60, 12345678e901]",
            json!(["089", "0o17", "1:60", "12345678e901"]),
        ),
        (
            "[30., .5, 1.0e-07, 1:30.5, -0.0]",
            json!([30.0, 0.5, 1e-7, 90.5, -0.0]),
        ),
        (
            "[1e3, 1e-07, 1.0e3, -.5]",
            json!(["1e3", "1e-07", "1.0e3", "-.5"]),
        ),
        (
            "[2026-01-31, 2026-1-2T3:04:05.5Z]",
            json!(["2026-01-31", "2026-01-02 03:04:05.500000+00:00"]),
        ),
        ("[!!str 1, !!float 1, !!int '2']", json!(["1", 1.0, 2])),
        (
            "[&a {t: 1, u: 1}, {<<: *a, u: 2}]",
            json!([{"t": 1, "u": 1}, {"t": 1, "u": 2}]),
        ),
        ("{<<: {t: 1, u: 1}, <<: {u: 2}}", json!({"t": 1, "u": 2})),
        ("{on: 1, t: 1,\nt: 2\n}", json!({"true": 1, "t": 2})),
        ("|\n    one\n    two\n", json!("one\ntwo\n")),
        (">\n    one\n    two", json!("one two")),
        ("|\n    one\n  ", json!("one\n")),
        ("'it''s\n    folded' # said", json!("it's folded")),
    ] {
        let params = json!({"x": value});
        let hash = bench.put("reference", params.clone()).hash;
        bench.write("p/m.yaml", by_hand(&hash, spelling));
        assert_eq!(bench.params("p/m", 1), params, "{spelling}");
    }
}

#[test]
fn an_editor_does_not_change_a_record() {
    let bench = Bench::new();
    bench.put("p/m", json!({"sample": "5 µL", "steps": [{"t": 60.0}]}));
    let (clean, text) = (bench.get("p/m", None, None), bench.read("p/m.yaml"));
    let utf16: Vec<u8> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "  \n\n").into_bytes(),
        text.trim_end().into(),
        format!("%YAML 1.1\n---\n{text}...\n").into_bytes(),
    ] {
        bench.write("p/m.yaml", saved);
        assert_eq!(bench.get("p/m", None, None), clean);
    }
    bench.write("p/m.yaml", utf16);
    refused(
        bench.get("p/m", None, None),
        UnknownName,
        "save the file as UTF-8",
    );
}

#[test]
fn what_cannot_be_read_says_why() {
    let bench = Bench::new();
    let laughs = (1..30).fold("[&l0 [ha, ha]".to_owned(), |text, n| {
        format!("{text}, &l{n} [*l{0}, *l{0}]", n - 1)
    }) + "]";
    for (spelling, words) in [
        (".inf", "line 13: `.inf` is not a finite number"),
        ("18446744073709551616", "64-bit"),
        ("!!binary aGk=", "the tag `binary`"),
        ("\n\tt: 1", "line 14: not YAML: a tab"),
        ("1\n```", "Markdown fence"),
        ("\n    t:\u{a0}1\n    u: 2", "no-break space"),
        ("%RH", "quote text that starts with `%`"),
        ("*IDN?", "or quote the text"),
        ("&a [*a]", "no complete anchor"),
        ("1\n---\n2", "second YAML document"),
        ("\"cut \\", "not YAML"),
        ("[!<t>, 1]", "a tag has no value"),
        ("{a: !, b: !!str, c: 1}", "a tag has no value"),
        (&"[".repeat(100_000), "64 deep"),
        (&laughs, "16 MiB"),
    ] {
        bench.write("p/m.yaml", by_hand("0", spelling));
        refused(bench.get("p/m", None, None), UnknownName, words);
        assert!(bench.ids().is_empty());
    }
}

/// The same awkward parameter sets on every run.
pub fn awkward_params(count: usize) -> Vec<Value> {
    let text = prop_oneof![
        "[-+0-9:._eExbo]{0,6}",
        "(?i)(yes|no|on|off|null|true|y|n|~|<<|=)",
        "[ a\n\r\t#:'\"\\\\,\\[{&*!|>%@`?\\-\u{0}\u{7f}\u{85}\u{a0}\u{2028}\u{feff}\u{ffff}é🧪]{0,8}",
        "[a-c ]{0,200}",
    ];
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(|flag| json!(flag)),
        any::<i64>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        (-999..999, -20..20)
            .prop_map(|(digits, power)| json!(f64::from(digits) * 10_f64.powi(power))),
        text.clone().prop_map(Value::from),
    ];
    let members = move |value| {
        prop::collection::btree_map(text.clone(), value, 0..6).prop_map(|members| json!(members))
    };
    let nested = members.clone();
    let value = leaf.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            nested(inner)
        ]
    });
    let (params, mut runner) = (members(value.boxed()), TestRunner::deterministic());
    (0..count)
        .map(|_| params.new_tree(&mut runner).unwrap().current())
        .collect()
}

#[test]
fn any_parameters_come_back_as_saved() {
    let bench = Bench::new();
    for params in awkward_params(150) {
        let version = bench.put("m", params.clone()).version;
        assert_eq!(bench.params("m", version), params);
    }
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn hashes_match_the_published_vectors() {
    let path = Path::new(&env::var_os("MHP_SHARED").unwrap()).join("spec/method-hash-vectors.json");
    let vectors: Vec<Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    assert!(!vectors.is_empty());
    let bench = Bench::new();
    for vector in vectors {
        let action = vector["action"].as_str().unwrap();
        let store = Store::new(Some(bench.root.clone()), vec![action.into()]);
        let draft = Draft::new("m", &vector["params"]).compounds(["x"]);
        let saved = save(&store, draft.into_value(action).unwrap()).unwrap();
        assert_eq!(saved.saved.hash, vector["hash"], "{vector}");
    }
}

#[test]
fn no_scrap_of_syntax_panics_the_reader() {
    const SCRAPS: [&str; 20] = [
        "[", "{", "!", "!t", "!<", ">", ",", "%", "\"", "'", "\\", "\\u", "|", "\n", "\r", " ",
        ": ", "? ", "&a", "\u{85}",
    ];
    let bench = Bench::new();
    let mut seed = 1_u64;
    for _ in 0..5000 {
        let mut scrap = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            SCRAPS[(seed >> 33) as usize % SCRAPS.len()]
        };
        let text: String = (0..6).map(|_| scrap()).collect();
        bench.write("p/m.yaml", text);
        refused(bench.get("p/m", None, None), UnknownName, "not a valid");
    }
}
