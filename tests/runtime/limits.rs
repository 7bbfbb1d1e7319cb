use std::fs;

use mhp::package::Findings;
use mhp::{Device, ErrorKind};
use serde_json::json;

use crate::rig::*;

const RULES: &str = "\
settings: [{name: speed, limits: {operator_required: true}}]
actions: [{name: dose, limits: {volume: {max: 8, source: manual p. 4}}}]";

fn start_under(overlay: &str) -> Result<Device<Stirrer>, Findings> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("devices: {{stirrer: {overlay}}}")).unwrap();
    let builder = Motor::default().under(Stirrer::default()).simulated();
    builder
        .package(package("", RULES))
        .overlay(file.path())
        .start()
}

#[test]
fn a_limit_that_awaits_the_operator_refuses_every_value() {
    let control = start_under("{}").unwrap().control().unwrap();
    let (_, error) = refused(control.write(Stirrer::SPEED, 1.0).run());
    assert_eq!(error.kind(), ErrorKind::LimitViolation);
    assert_says(error, "overlay");
}

#[test]
fn an_overlay_sets_the_limit_and_nothing_is_clamped() {
    let device = start_under("{speed: {value: {min: 0, max: 20, reason: small flask}}}").unwrap();
    let control = device.control().unwrap().write(Stirrer::SPEED, 20.0).run();
    let (_, error) = refused(control.unwrap().write(Stirrer::SPEED, 20.5).run());
    assert_eq!(error.data()["max"], 20);

    let limits = device.query("safety/limits", json!({})).unwrap();
    let effective = |name| {
        let mut rows = limits["effective"].as_array().unwrap().iter();
        let row = rows.find(|row| row["capability"] == name).unwrap();
        json!([row["max"], row["layer"], row["source"]])
    };
    assert_eq!(effective("speed"), json!([20, "overlay", "small flask"]));
    assert_eq!(effective("dose"), json!([8, "package", "manual p. 4"]));
    assert_eq!(effective("heat"), json!([100, "driver", null]));
}

#[test]
fn an_overlay_that_loosens_a_rule_starts_nothing() {
    assert_says(
        start_under("{dose: {volume: {max: 9}}}").unwrap_err(),
        "wider",
    );
    assert_says(
        start_under("{heat: {approval: auto}}").unwrap_err(),
        "lowers",
    );
}
