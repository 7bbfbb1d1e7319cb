use std::time::Duration;

use serde_json::json;

use super::{CARD, bind_oven, gate, oven, package};
use crate::ErrorKind::{InvalidValue, LimitViolation};
use crate::Schema;
use crate::driver::{Approval, Risk, Source};
use crate::package::{Package, bind};
use crate::shape::Layer;

#[test]
fn every_mismatch_is_listed_with_its_line_and_key() {
    let findings = bind_oven(
        "\
signals:
  - {name: humidity, type: number}
  - {name: temperature, type: integer}
settings:
  - {name: target, unit: K, limits: {min: 0, max: 300}, resolution: 0.2, during_job: true}
  - {name: fan, limits: {enum: [low, turbo]}, nullable: true}
  - {name: gas, limits: {operator_required: false}}
actions:
  - {name: clean, approval: auto, cancellable: true, interlocks: [door_shut]}
  - name: bake
    params:
      steps: {items: {properties: {temp: {limits: [20, 400]}}}}
      repeats: {limits: {min: 2}, default: 3}
      colour: string
    limits: {repeats: [2, 11]}
safety: {estop: false, watchdog_s: 60, watchdog_action: release}
serial: {read: {temperature: TEMP?}, write: {target: 'SET {value}', lamp: L}, estop: [OFF, VENT]}
",
    )
    .unwrap_err();
    let mut found: Vec<_> = findings
        .iter()
        .map(|it| (it.line.unwrap(), it.key.as_deref().unwrap()))
        .collect();
    found.sort_unstable();
    let expected = [
        (2, "signals.humidity"),
        (3, "signals.temperature.type"),
        (5, "settings.target.during_job"),
        (5, "settings.target.limits.max"),
        (5, "settings.target.limits.min"),
        (5, "settings.target.resolution"),
        (5, "settings.target.unit"),
        (6, "settings.fan.limits.enum[1]"),
        (6, "settings.fan.nullable"),
        (7, "settings.gas.limits.operator_required"),
        (9, "actions.clean.approval"),
        (9, "actions.clean.cancellable"),
        (9, "actions.clean.interlocks[0]"),
        (
            12,
            "actions.bake.params.steps.items.properties.temp.limits[1]",
        ),
        (13, "actions.bake.params.repeats.default"),
        (14, "actions.bake.params.colour"),
        (15, "actions.bake.limits.repeats[1]"),
        (16, "safety.estop"),
        (16, "safety.watchdog_action"),
        (16, "safety.watchdog_s"),
        (17, "serial.estop"),
        (17, "serial.read.temperature"),
        (17, "serial.write.lamp"),
    ];
    assert_eq!(found, expected, "{findings}");
    assert!(findings.iter().all(|it| it.fix.is_some()));
}

#[test]
fn a_package_tightens_what_it_names_and_leaves_the_rest() {
    let bound = bind_oven(
        "\
settings:
  - {name: target, unit: degC, limits: {max: 200}, resolution: 5, approval: confirm}
  - {name: fan, limits: {enum: [off, low]}}
actions:
  - name: bake
    methods: true
    pausable: false
    params: {steps: {type: array, items: {properties: {temp: {limits: {max: 180}}, hold_s: {}}, required: [hold_s]}}}
safety: {watchdog_s: 2.5}
",
    )
    .unwrap();
    assert_eq!(gate(&bound, "target", json!(198)), Ok(json!(200)));
    for refused in [json!(205), json!(15)] {
        assert_eq!(gate(&bound, "target", refused), Err(LimitViolation));
    }
    assert!(gate(&bound, "fan", json!("off")).is_ok());
    assert_eq!(gate(&bound, "fan", json!("high")), Err(LimitViolation));
    let bake = |step| gate(&bound, "bake", json!({"steps": [step], "repeats": 1})).err();
    assert_eq!(bake(json!({"temp": 180, "hold_s": 1})), None);
    assert_eq!(
        bake(json!({"temp": 181, "hold_s": 1})),
        Some(LimitViolation)
    );
    assert_eq!(bake(json!({"temp": 180})), Some(InvalidValue));

    let device = &bound.descriptor;
    assert_eq!(device.id, "oven-01");
    assert_eq!(device.settings[0].shape.limits.set_by, Layer::Package);
    assert_eq!(device.settings[0].guard.approval, Approval::Confirm);
    assert!(device.actions[0].methods && !device.actions[0].pausable);
    assert_eq!(device.actions[0].guard.interlocks, ["door_closed"]);
    assert_eq!(device.actions[1].guard.approval, Approval::Confirm);
    assert_eq!(device.safety.watchdog, Some(Duration::from_millis(2500)));
}

#[test]
fn limits_reach_into_undeclared_content() {
    let yaml = "actions: [{name: raw, params: {level: in percent}, required: [level], limits: {level: [0, 9]}}]";
    let bound = bind_oven(yaml).unwrap();
    assert!(gate(&bound, "raw", json!({"level": [1, 9]})).is_ok());
    assert_eq!(
        gate(&bound, "raw", json!({"level": [1, 10]})),
        Err(LimitViolation)
    );
    assert_eq!(
        gate(&bound, "raw", json!({"level": 10})),
        Err(LimitViolation)
    );
    assert_eq!(
        gate(&bound, "raw", json!({"level": "10"})),
        Err(InvalidValue)
    );
    assert_eq!(gate(&bound, "raw", json!({})), Err(InvalidValue));
    assert!(bind_oven("actions: [{name: raw, limits: {level: [0, 9]}}]").is_err());
    assert!(bind_oven("actions: [{name: raw, required: [level]}]").is_err());
}

#[test]
fn a_documented_range_does_not_refuse_a_reading() {
    let bound = bind_oven("signals: [{name: temperature, limits: {min: 0, max: 100}}]").unwrap();
    assert!(
        bound.descriptor.signals[0]
            .shape
            .check("temperature", &json!(400))
            .is_ok()
    );
}

#[test]
fn runtime_and_record_signals_follow_the_drivers_own() {
    let mut driver = oven();
    driver.actions[0].guard.interlocks.push("connected".into());
    let yaml = "\
signals:
  - {name: connected, type: boolean, source: runtime}
  - {name: door_closed, source: runtime}
  - {name: usage_count, type: integer, source: record}
";
    let bound = bind(driver, Some(package(yaml)), None).unwrap();
    let signals: Vec<_> = bound
        .descriptor
        .signals
        .iter()
        .map(|it| (it.name.as_str(), it.source))
        .collect();
    let expected = [
        ("temperature", Source::Instrument),
        ("door_closed", Source::Instrument),
        ("connected", Source::Runtime),
        ("usage_count", Source::Record),
    ];
    assert_eq!(signals, expected);
    assert!(bind_oven("signals: [{name: uptime, source: runtime}]").is_err());
}

#[test]
fn the_drivers_own_mistakes_are_all_reported() {
    let mut driver = oven();
    driver.signals.push(driver.signals[0].clone());
    driver.settings[0].shape = f64::shape().min(2).max(1);
    driver.actions[1].guard.interlocks = vec!["temperature".into()];
    let findings = bind(driver, None, None).unwrap_err();
    let keys: Vec<_> = findings
        .iter()
        .map(|it| it.key.as_deref().unwrap())
        .collect();
    assert_eq!(
        keys,
        ["signals.temperature", "settings.target", "actions.clean"]
    );
}

#[test]
fn risk_only_rises_and_the_highest_forces_confirmation() {
    let bound =
        bind_oven("device: {risk: r1}\nsettings: [{name: fan, risk: R3, approval: auto}]").unwrap();
    let guards = bound
        .descriptor
        .settings
        .iter()
        .map(|it| (it.guard.risk, it.guard.approval));
    let low = (Risk::R1, Approval::Auto);
    assert_eq!(
        guards.collect::<Vec<_>>(),
        [low, (Risk::R3, Approval::Confirm), low]
    );

    let mut driver = oven();
    driver.risk = Risk::R2;
    let findings = bind(driver, Some(package("device: {risk: R1}")), None).unwrap_err();
    assert_eq!(findings[0].key.as_deref(), Some("device.risk"));
}

#[test]
fn a_review_record_may_be_in_either_file() {
    let review = "reviewed_by: {reviewer: lab safety officer, date: 2026-10-01, scope: hardware}";
    assert!(!bind_oven("").unwrap().is_reviewed());
    assert!(
        bind_oven(&format!("device:\n  {review}"))
            .unwrap()
            .is_reviewed()
    );
    let card = CARD.replace("tags:", &format!("{review}\ntags:"));
    let package = Package::embedded(&[("DEVICE.md", &card)]).unwrap();
    assert!(bind(oven(), Some(package), None).unwrap().is_reviewed());
}
