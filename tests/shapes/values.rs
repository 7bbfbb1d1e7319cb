//! What is accepted, rounded and refused.

use mhp::shape::{DEFAULT_MAX_BYTES, DEFAULT_MAX_LEN, Layer, Shape};
use mhp::{Error, Json, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{refusal, resolve};

#[derive(Schema, Serialize, Deserialize)]
struct Program {
    #[schema(min_len = 1, max_len = 3)]
    steps: Vec<Step>,
    #[schema(min = 1, max = 99, default = 30)]
    cycles: u8,
    title: Option<String>,
}

#[derive(Schema, Serialize, Deserialize)]
struct Step {
    #[schema(unit = "degC", min = 4, max = 105, resolution = 0.1)]
    temp: f64,
}

fn rounded(shape: &Shape, mut value: Value) -> String {
    shape.resolve("it", &mut value).unwrap();
    value.to_string()
}

fn wire_error(shape: &Shape, mut value: Value) -> Value {
    json!(Error::from(shape.resolve("it", &mut value).unwrap_err()))
}

#[test]
fn defaults_are_filled_and_rounding_comes_before_limits() {
    let resolved = resolve::<Program>(json!({"steps": [{"temp": 105.04}, {"temp": 3.96}]}));
    let expected = json!({"steps": [{"temp": 105.0}, {"temp": 4.0}], "cycles": 30});
    assert_eq!(resolved.unwrap(), expected);
}

#[test]
fn a_refusal_names_the_place_and_the_cause() {
    let steps = json!([{"temp": 20}]);
    let cases = [
        (
            json!({"steps": [{"temp": 20}, {"temp": 105.05}]}),
            "-32010 it.steps[1].temp: 105.1 is above max 105 degC",
        ),
        (
            json!({"steps": [{"tmep": 20}]}),
            "-32014 it.steps[0].tmep: unknown field; did you mean `temp`?",
        ),
        (
            json!({"steps": [{"temp": "20"}]}),
            r#"-32014 it.steps[0].temp: expected a number, got "20""#,
        ),
        (
            json!({"steps": []}),
            "-32014 it.steps: expected a length of at least 1, got 0",
        ),
        (json!({}), "-32014 it.steps: this required array is missing"),
        (json!(null), "-32014 it: expected an object, got null"),
        (
            json!({"steps": steps, "cycles": null}),
            "-32014 it.cycles: expected an integer, got null",
        ),
        (
            json!({"steps": steps, "cycles": 3.0}),
            "-32014 it.cycles: expected an integer, got 3.0",
        ),
        (
            json!({"steps": steps, "cycles": true}),
            "-32014 it.cycles: expected an integer, got true",
        ),
    ];
    for (value, expected) in cases {
        assert_eq!(refusal::<Program>(value), expected);
    }
    assert_eq!(
        refusal::<bool>(json!(1)),
        "-32014 it: expected true or false, got 1"
    );
}

#[test]
fn a_wrong_type_is_reported_ahead_of_an_earlier_broken_limit() {
    let refusal = refusal::<Program>(json!({"cycles": 0, "steps": [{"temp": false}]}));
    assert!(refusal.starts_with("-32014 it.steps[0].temp"), "{refusal}");
}

#[test]
fn errors_carry_the_protocols_data() {
    let data = |shape, value| wire_error(&shape, value)["data"].take();
    assert_eq!(
        data(f64::shape().min(4).max(9.5), json!(3)),
        json!({"min": 4, "max": 9.5})
    );
    assert_eq!(
        data(u8::shape().min(4), json!(3)),
        json!({"min": 4, "max": null})
    );
    assert_eq!(
        data(u8::shape().min(4), json!(256)),
        json!({"min": 4, "max": 255})
    );
    assert_eq!(
        data(String::shape().one_of(["a"]), json!("b")),
        json!({"enum": ["a"]})
    );
    assert_eq!(data(f64::shape(), json!([])), json!({"type": "number"}));
}

#[test]
fn rounding_gives_clean_decimals_with_halves_away_from_zero() {
    let cases = [
        (0.1, json!(0.30000000000000004), "0.3"),
        (0.1, json!(0.15), "0.2"),
        (0.01, json!(1.005), "1.01"),
        (0.01, json!(-1.005), "-1.01"),
        (0.25, json!(1.1), "1.0"),
        (0.1, json!(-0.04), "0.0"),
        (0.1, json!(30), "30"),
        (1e-9, json!(1.2345678e-6), "1.235e-6"),
        (5.0, json!(-13), "-15"),
        (0.001, json!(1e300), "1e+300"),
    ];
    for (step, value, expected) in cases {
        assert_eq!(rounded(&f64::shape().resolution(step), value), expected);
    }
}

#[test]
fn large_integers_keep_every_digit() {
    let limit = (1_u64 << 53) + 4;
    let shape = u64::shape().max(limit);
    assert_eq!(wire_error(&shape, json!(limit + 1))["code"], -32010);
    let shape = u64::shape().resolution(10);
    assert_eq!(
        rounded(&shape, json!(u64::MAX - 11)),
        "18446744073709551600"
    );
    assert!(shape.resolve("it", &mut json!(u64::MAX)).is_err());
}

#[test]
fn a_number_must_fit_its_rust_type() {
    assert_eq!(refusal::<u8>(json!(-1)), "-32010 it: -1 is below min 0");
    assert!(refusal::<f32>(json!(1e39)).contains("above max"));
}

#[test]
fn limits_on_a_list_or_option_apply_to_the_element() {
    let shape = <Option<Vec<[f64; 2]>>>::shape().one_of([1, 2]);
    assert_eq!(rounded(&shape, json!(null)), "null");
    assert_eq!(rounded(&shape, json!([[1.0, 2]])), "[[1.0,2]]");
    let violation = shape.resolve("it", &mut json!([[1, 3]])).unwrap_err();
    assert_eq!(violation.path(), "it[0][1]");
}

#[test]
fn control_characters_are_refused_in_inputs_only() {
    for text in ["RUN\nPUR", "a\0", "a\u{7f}", "a\u{85}"] {
        assert!(refusal::<String>(json!(text)).contains("control character"));
        assert!(refusal::<Json>(json!({"a": [text]})).contains("control character"));
        assert!(refusal::<Json>(json!({text: 1})).contains("control character"));
        assert_eq!(String::shape().check("it", &json!(text)), Ok(()));
    }
}

#[test]
fn outputs_are_held_to_limits_without_rounding() {
    let violation = Step::shape()
        .check("step", &json!({"temp": 105.04}))
        .unwrap_err();
    assert_eq!(
        violation.to_string(),
        "step.temp: 105.04 is above max 105 degC"
    );
}

#[test]
fn a_value_that_needs_the_operator_is_refused_until_an_overlay_sets_it() {
    let mut shape = f64::shape().operator_required();
    let error = wire_error(&shape, json!(1));
    assert_eq!(error["code"], -32010);
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("overlay must set")
    );
    assert_eq!(shape.check("it", &json!(1)), Ok(()));

    shape = shape.max(5).source("bench log");
    shape.limits.operator_required = false;
    shape.limits.set_by = Layer::Overlay;
    assert_eq!(rounded(&shape, json!(1)), "1");
    assert_eq!(
        wire_error(&shape, json!(6))["message"],
        "it: 6 is above max 5, as set by the operator's overlay (source: bench log)"
    );
}

#[test]
fn no_parameters_may_be_spelt_null_or_as_an_empty_object() {
    assert_eq!(resolve::<()>(json!({})), Ok(json!(null)));
    assert_eq!(resolve::<()>(json!(null)), Ok(json!(null)));
    assert_eq!(
        refusal::<()>(json!({"a": 1})),
        r#"-32014 it: expected no value, got {"a":1}"#
    );
}

#[test]
fn every_type_has_a_default_bound() {
    let check = |extra: usize| {
        [
            resolve::<String>(json!("µ".repeat(DEFAULT_MAX_LEN + extra))).is_ok(),
            resolve::<Vec<u8>>(json!(vec![0; DEFAULT_MAX_LEN + extra])).is_ok(),
            resolve::<Json>(json!(["a".repeat(DEFAULT_MAX_BYTES - 4 + extra)])).is_ok(),
        ]
    };
    assert_eq!((check(0), check(1)), ([true; 3], [false; 3]));
}

#[test]
fn a_huge_value_makes_a_short_message() {
    let huge = "x".repeat(100_000);
    assert!(refusal::<f64>(json!(huge)).len() < 200);
    assert!(refusal::<Step>(json!({huge: 1})).len() < 200);
}
