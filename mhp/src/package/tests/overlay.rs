use serde_json::json;

use super::{bind_oven, bind_overlay, gate, oven};
use crate::ErrorKind::{InvalidValue, LimitViolation};
use crate::driver::Approval;
use crate::package::bind;

const PACKAGE: &str = "settings: [{name: target, limits: {max: 200, source: manual p. 4}}]";
const OVERLAY: &str = "\
devices:
  another-device: {anything: {value: {max: 1}}}
  oven-01:
    gas:
      value: {min: 0, max: 2.5, unit: L/min, reason: site supply}
    fan:
      value: {allowed: [off]}
      approval: confirm
    bake:
      steps[].temp: {max: 120, unit: degC}
      steps.hold_s: {max: 60}
";

#[test]
fn an_overlay_tightens_down_to_nested_fields() {
    let bound = bind_overlay(PACKAGE, OVERLAY).unwrap();
    assert_eq!(gate(&bound, "fan", json!("low")), Err(LimitViolation));
    assert_eq!(
        bound.descriptor.settings[1].guard.approval,
        Approval::Confirm
    );
    let bake = |step| gate(&bound, "bake", json!({"steps": [step], "repeats": 1})).err();
    assert_eq!(bake(json!({"temp": 120, "hold_s": 60})), None);
    assert_eq!(
        bake(json!({"temp": 121, "hold_s": 60})),
        Some(LimitViolation)
    );
    // The default of 600 is past the new limit.
    assert_eq!(bake(json!({"temp": 120})), Some(InvalidValue));
    assert_eq!(
        bound.warnings[0].key.as_deref(),
        Some("actions.bake.steps.hold_s")
    );
}

#[test]
fn a_limit_that_awaits_the_operator_refuses_until_an_overlay_sets_it() {
    assert!(gate(&bind_oven(PACKAGE).unwrap(), "gas", json!(1)).is_err());
    let bound = bind_overlay(PACKAGE, OVERLAY).unwrap();
    assert_eq!(gate(&bound, "gas", json!(1)), Ok(json!(1)));
    assert_eq!(gate(&bound, "gas", json!(3)), Err(LimitViolation));
}

#[test]
fn each_effective_limit_names_its_source_and_layer() {
    let limits = bind_overlay(PACKAGE, OVERLAY).unwrap().limits();
    let rows = limits["effective"].as_array().unwrap().iter();
    let rows = rows.map(|row| {
        json!([
            row["capability"],
            row["field"],
            row["max"],
            row["layer"],
            row["source"]
        ])
    });
    let expected = json!([
        ["target", "value", 200, "package", "manual p. 4"],
        ["fan", "value", null, "overlay", null],
        ["gas", "value", 2.5, "overlay", "site supply"],
        ["bake", "steps.temp", 120, "overlay", null],
        ["bake", "steps.hold_s", 60, "overlay", null],
        ["bake", "repeats", 10, "driver", null],
    ]);
    assert_eq!(rows.collect::<serde_json::Value>(), expected);
    assert_eq!(limits["actions"]["bake"], json!({"repeats": [1, 10]}));
    assert_eq!(limits["approval"]["fan"], "confirm");
    assert_eq!(limits["watchdog_s"], 30);
}

#[test]
fn an_overlay_that_widens_or_names_the_unknown_fails_the_load() {
    for (rules, cause) in [
        ("target: {value: {max: 220}}", "wider than the max of 200"),
        ("target: {value: {min: 210}}", "min 210 is above max 200"),
        ("target: {value: {max: 100, unit: K}}", "the unit is `Cel`"),
        ("target: {value: {maximum: 100}}", "unknown key `maximum`"),
        ("target: {value: {reason: none}}", "sets no limit"),
        ("target: {max: 100}", "put it under `value`"),
        ("target: 100", "expected a map of rules"),
        ("targte: {value: {max: 100}}", "did you mean `target`?"),
        ("fan: {value: {allowed: [turbo]}}", "outside what"),
        ("fan: {value: {allowed: []}}", "no value is allowed"),
        ("bake: {steps.tmp: {max: 100}}", "did you mean `temp`?"),
        ("bake: {steps: {max: 100}}", "cannot limit type object"),
        ("clean: {approval: auto}", "lowers `approval`"),
    ] {
        let findings =
            bind_overlay(PACKAGE, &format!("devices:\n  oven-01:\n    {rules}\n")).unwrap_err();
        assert!(findings.to_string().contains(cause), "{rules}: {findings}");
        assert_eq!(findings[0].line, Some(3), "{rules}");
    }
}

#[test]
fn an_overlay_must_exist_and_name_the_device() {
    for overlay in ["", "devices: {oven-1: {}}", "oven-01: {}"] {
        let findings = bind_overlay(PACKAGE, overlay).unwrap_err();
        assert!(
            findings
                .to_string()
                .contains("does not name the device `oven-01`")
        );
    }
    assert!(bind_overlay(PACKAGE, "devices: {oven-01: {}}").is_ok());
    let folder = tempfile::tempdir().unwrap();
    assert!(bind(oven(), None, Some(&folder.path().join("absent.yaml"))).is_err());
}

#[test]
fn an_overlay_reads_the_same_however_it_is_saved() {
    let limits = |overlay: &str| bind_overlay(PACKAGE, overlay).unwrap().limits();
    let saved = format!(
        "\u{feff}\n---\n{}",
        OVERLAY.replace("120", "1.2e2").replace('\n', "  \r\n")
    );
    assert_eq!(limits(&saved), limits(OVERLAY));
}
