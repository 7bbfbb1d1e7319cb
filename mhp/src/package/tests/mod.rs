//! Binding, with a hand-built declaration in place of a driver.

mod binding;
mod overlay;
mod serving;

use std::fs;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Bound, Findings, Package, bind};
use crate::driver::{ActionSpec, Approval, Descriptor, SettingSpec, SignalSpec};
use crate::{ErrorKind, Json, Schema};

const CARD: &str =
    "---\nid: oven-01\nclass: oven\ntags: [heat]\ndescription: An oven.\n---\nPreheat it.\n";

#[derive(Schema, Serialize, Deserialize)]
struct Bake {
    steps: Vec<Step>,
    #[schema(min = 1, max = 10)]
    repeats: u32,
    label: Option<String>,
}

#[derive(Schema, Serialize, Deserialize)]
struct Step {
    #[schema(unit = "Cel", min = 20, max = 250)]
    temp: f64,
    #[schema(unit = "s", min = 0, max = 3600)]
    #[serde(default = "ten_minutes")]
    hold_s: u32,
}

fn ten_minutes() -> u32 {
    600
}

fn oven() -> Descriptor {
    let mut temperature = SignalSpec::new("temperature", f64::shape().unit("Cel"));
    temperature.query = Some("T?".into());
    let mut target = SettingSpec::new(
        "target",
        f64::shape().unit("Cel").min(20).max(250).resolution(0.5),
    );
    target.commands = vec!["SET {:.1}".into()];
    let mut bake = ActionSpec::new("bake", Bake::shape(), Json::shape());
    bake.guard.interlocks = vec!["door_closed".into()];
    bake.pausable = true;
    let mut clean = ActionSpec::new("clean", <()>::shape(), <()>::shape());
    clean.guard.approval = Approval::Confirm;
    let mut oven = Descriptor {
        id: "oven".into(),
        class: "oven".into(),
        signals: vec![temperature, SignalSpec::new("door_closed", bool::shape())],
        settings: vec![
            target,
            SettingSpec::new("fan", String::shape().one_of(["off", "low", "high"])),
            SettingSpec::new("gas", f64::shape().unit("L/min").operator_required()),
        ],
        actions: vec![
            bake,
            clean,
            ActionSpec::new("raw", Json::shape(), Json::shape()),
        ],
        ..Descriptor::default()
    };
    oven.safety.estop = true;
    oven.safety.commands = vec!["OFF".into()];
    oven.safety.watchdog = Some(Duration::from_secs(30));
    oven
}

fn package(descriptor: &str) -> Package {
    Package::embedded(&[("DEVICE.md", CARD), ("descriptor.yaml", descriptor)]).unwrap()
}

fn bind_oven(descriptor: &str) -> Result<Bound, Findings> {
    bind(oven(), Some(package(descriptor)), None)
}

fn bind_overlay(descriptor: &str, overlay: &str) -> Result<Bound, Findings> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, overlay).unwrap();
    bind(oven(), Some(package(descriptor)), Some(file.path()))
}

/// What the gate makes of an input to a setting or action.
fn gate(bound: &Bound, name: &str, mut value: Value) -> Result<Value, ErrorKind> {
    let (.., shape, _) = bound
        .descriptor
        .effects()
        .find(|(_, known, ..)| *known == name)
        .unwrap();
    match shape.resolve(name, &mut value) {
        Ok(()) => Ok(value),
        Err(violation) => Err(crate::Error::from(violation).kind()),
    }
}
