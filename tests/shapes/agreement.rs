//! Shapes agree with serde: whatever passes, serde reads, and whatever serde writes passes.

use std::fmt::Debug;

use mhp::{Json, Schema};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use proptest::{collection, option};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Run {
    #[schema(max_len = 4)]
    all_steps: Vec<Step>,
    #[serde(rename = "where")]
    place: Place,
    end: End,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    offsets: Vec<i8>,
    gains: Box<Pair<f32>>,
    seen: Transparent,
    count: Wrapped,
    marker: Marker,
    extra: Json,
    #[serde(skip)]
    scratch: u8,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Step {
    OpenLid,
    Heat(Celsius),
    Wait(Option<u16>),
    #[serde(rename_all = "UPPERCASE")]
    Ramp {
        to: Celsius,
        wells: [u8; 2],
    },
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "kind")]
enum Place {
    Bench,
    Rack { slot: u64 },
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(tag = "kind", content = "with")]
enum End {
    Off,
    Hold(Celsius),
    Signal { loud: bool },
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[schema(min = 4, max = 105, resolution = 0.1)]
struct Celsius(f64);

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq, Default)]
#[serde(default)]
struct Pair<T> {
    left: T,
    right: Option<T>,
}

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(transparent)]
struct Transparent {
    inner: Option<bool>,
}

/// Unlike a transparent one, serde needs this field to be there.
#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Wrapped(Option<i64>);

#[derive(Schema, Serialize, Deserialize, Clone, Debug, PartialEq)]
struct Marker;

fn celsius() -> impl Strategy<Value = Celsius> {
    (40..=1050).prop_map(|tenths| Celsius(f64::from(tenths) / 10.0))
}

prop_compose! {
    fn run()(
        all_steps in collection::vec(prop_oneof![
            Just(Step::OpenLid),
            celsius().prop_map(Step::Heat),
            any::<Option<u16>>().prop_map(Step::Wait),
            (celsius(), any::<[u8; 2]>()).prop_map(|(to, wells)| Step::Ramp { to, wells }),
        ], 0..=4),
        place in prop_oneof![Just(Place::Bench), any::<u64>().prop_map(|slot| Place::Rack { slot })],
        end in prop_oneof![
            Just(End::Off),
            celsius().prop_map(End::Hold),
            any::<bool>().prop_map(|loud| End::Signal { loud }),
        ],
        title in option::of(select(&["", "lysis", "5 µL \u{2028}🧪"][..])),
        offsets in collection::vec(any::<i8>(), 0..3),
        (left, right) in (prop_oneof![any::<f32>(), Just(f32::MAX)], any::<Option<f32>>()),
        (inner, count) in any::<(Option<bool>, Option<i64>)>(),
        extra in select(vec![json!({}), json!([null, {"a": 1.0}])]),
    ) -> Run {
        Run {
            all_steps, place, end, offsets,
            title: title.map(String::from),
            gains: Box::new(Pair { left, right }),
            seen: Transparent { inner },
            count: Wrapped(count),
            marker: Marker,
            extra: Json(extra),
            scratch: 0,
        }
    }
}

/// Values at and past the edges of the types above. `None` removes a value.
fn replacement() -> impl Strategy<Value = Option<Value>> {
    let Value::Array(values) = json!([
        null, true, 0, -1, 5, 5.0, 4.04, 127, 128, 256, 65536, u64::MAX, i64::MIN, 1e39, "",
        "open-lid", "heat", "Rack", "Off", [], [1], [1, 2], [1, 2, 3], {}, {"heat": 50},
        {"open-lid": 1}, {"heat": 50, "wait": 1}, {"kind": "Bench"}, {"kind": "Hold"}, {"left": 1},
    ]) else {
        unreachable!()
    };
    option::weighted(0.7, select(values))
}

/// The JSON pointer of everything inside `value`.
fn pointers(value: &Value, here: &str) -> Vec<String> {
    let keys: Vec<String> = match value {
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        Value::Object(members) => members.keys().cloned().collect(),
        _ => Vec::new(),
    };
    let mut found = Vec::new();
    for key in keys {
        let (inner, there) = (value.pointer(&format!("/{key}")), format!("{here}/{key}"));
        found.extend(pointers(inner.unwrap(), &there));
        found.push(there);
    }
    found
}

fn mutate(value: &mut Value, place: Index, replacement: Option<Value>) {
    let pointer = place.get(&pointers(value, "")).clone();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match (replacement, value.pointer_mut(parent).unwrap()) {
        (None, Value::Array(items)) => drop(items.pop()),
        (None, Value::Object(members)) => drop(members.remove(key)),
        (replacement, _) => *value.pointer_mut(&pointer).unwrap() = replacement.unwrap(),
    }
}

fn for_all<T: Debug>(values: impl Strategy<Value = T>, test: impl Fn(T)) {
    let config = Config {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&values, |value| {
        test(value);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn whatever_serde_writes_within_limits_passes_and_reads_back() {
    let shape = Run::shape();
    assert_eq!(shape.problems(), [""; 0]);
    for_all(run(), |run| {
        let mut value = json!(run);
        shape.check("run", &value).unwrap();
        shape.resolve("run", &mut value).unwrap();
        assert_eq!(Run::deserialize(&value).unwrap(), run);
    });
}

#[test]
fn whatever_passes_serde_reads() {
    let shape = Run::shape();
    let passed = std::cell::Cell::new(0);
    for_all(
        (run(), any::<Index>(), replacement()),
        |(run, place, replacement)| {
            let mut value = json!(run);
            mutate(&mut value, place, replacement);
            if shape.resolve("run", &mut value).is_ok() {
                passed.set(passed.get() + 1);
                shape
                    .check("run", &json!(Run::deserialize(&value).unwrap()))
                    .unwrap();
            }
        },
    );
    assert!(
        (200..1800).contains(&passed.get()),
        "both outcomes should be common"
    );
}

#[test]
fn rounding_is_the_nearest_clean_multiple_and_is_stable() {
    let steps = select(&[(1, 1), (25, 2), (1, 3), (5, 4), (3, 0), (2, 7)][..]);
    for_all(
        (steps, -1e6..1e6),
        |((units, places), given): ((i64, i32), f64)| {
            let decimal = |count: i64| {
                format!("{}e-{places}", count * units)
                    .parse::<f64>()
                    .unwrap()
            };
            let shape = f64::shape().resolution(decimal(1));
            let mut value = json!(given);
            for _ in 0..2 {
                shape.resolve("it", &mut value).unwrap();
                let rounded = value.as_f64().unwrap();
                assert_eq!(rounded, decimal((rounded / decimal(1)).round() as i64));
                assert!((rounded - given).abs() <= decimal(1) / 2.0 + 1e-9);
            }
        },
    );
}
