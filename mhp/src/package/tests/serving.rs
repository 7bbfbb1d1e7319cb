use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::{CARD, bind_oven, gate, oven};
use crate::ErrorKind;
use crate::package::{Bound, Package, Section, Tier, bind, read_descriptor};

const DESCRIPTOR: &str = r#"
device: {notes: "Hot inside.\n\"Mind\" the door: 250 °C"}
physical: {mass_kg: 9, leak: 1.0e-7, automated_load: no}
settings:
  - {name: fan, colour: grey}
actions:
  - name: bake
    params: {steps: "array of {temp, hold_s}"}
    examples: [{steps: [{temp: 100.0}], repeats: 2}]
locations: {"on": "2026-01-01", "1": "012"}
serial: {port: /dev/ttyS0, baud: 9600, write: {target: "SET {value}"}}
"#;

fn with_config(config: Value) -> Bound {
    let config = config.to_string();
    let files = [
        ("DEVICE.md", CARD),
        ("descriptor.yaml", DESCRIPTOR),
        ("config.json", &config),
    ];
    bind(oven(), Some(Package::embedded(&files).unwrap()), None).unwrap()
}

#[test]
fn each_tier_adds_to_the_one_before() {
    let bound = bind_oven(DESCRIPTOR).unwrap();
    let card = json!({
        "id": "oven-01", "class": "oven", "make": null, "model": null, "location": null,
        "tags": ["heat"], "description": "An oven.", "state": "busy",
        "signals": ["temperature", "door_closed"],
        "settings": ["target", "fan", "gas"],
        "actions": ["bake", "clean", "raw"],
    });
    assert_eq!(json!(bound.describe(Tier::Card, "busy", None)), card);

    let summary = json!(bound.describe(Tier::Summary, "idle", Some(json!({"count": 0}))));
    assert_eq!(summary["instructions"], "Preheat it.");
    assert_eq!(summary["resources"], json!(["descriptor.yaml"]));
    assert!(summary["methods"]["how"].is_string());
    let bake = json!({
        "name": "bake", "duration": "short", "approval": "auto", "interlocks": ["door_closed"],
        "required": ["steps", "repeats"], "limits": {"repeats": [1, 10]},
    });
    assert_eq!(summary["actions"][0], bake);

    let full = json!(bound.describe(Tier::Full, "idle", None));
    assert_eq!(full["device"]["tags"], json!(["heat"]));
    assert_eq!(full["physical"]["automated_load"], false);
    assert_eq!(full["settings"][1]["colour"], "grey");
    assert_eq!(
        full["actions"][0]["params"]["steps"],
        "array of {temp, hold_s}"
    );
    assert_eq!(
        full["actions"][0]["params_schema"],
        bound.descriptor.actions[0].params.json_schema()
    );
    assert_eq!(full["actions"], json!(bound.entries(Section::Actions)));
}

#[test]
fn select_gives_complete_entries_and_drops_unknown_names() {
    let bound = bind_oven(DESCRIPTOR).unwrap();
    let select = |select: Value| bound.select(select.as_object().unwrap(), "idle");
    let reply = select(json!({"settings": ["fan", "absent", "fan"]})).unwrap();
    assert_eq!(
        reply["settings"],
        json!([bound.entries(Section::Settings)[1]])
    );
    assert_eq!(reply["actions"], json!(["bake", "clean", "raw"]));
    for wrong in [json!({"setings": ["fan"]}), json!({"settings": "fan"})] {
        assert_eq!(select(wrong).unwrap_err().kind(), ErrorKind::InvalidParams);
    }
}

#[test]
fn a_description_is_read_back_into_the_same_rules() {
    let mut bound = bind(oven(), None, None).unwrap();
    let limits = bound.limits();
    bound.descriptor = read_descriptor(&json!(bound.describe(Tier::Full, "idle", None))).unwrap();
    for key in [
        "settings",
        "actions",
        "approval",
        "interlocks",
        "watchdog_s",
    ] {
        assert_eq!(bound.limits()[key], limits[key], "{key}");
    }
    let too_hot = json!({"steps": [{"temp": 251}], "repeats": 1});
    assert_eq!(
        gate(&bound, "bake", too_hot),
        Err(ErrorKind::LimitViolation)
    );
}

#[test]
fn a_written_descriptor_binds_to_its_driver_and_changes_nothing() {
    for first in [bind_oven(DESCRIPTOR).unwrap(), bind_oven("").unwrap()] {
        let second = bind_oven(&first.descriptor_yaml()).unwrap();
        assert_eq!(
            json!(second.describe(Tier::Full, "idle", None)),
            json!(first.describe(Tier::Full, "idle", None))
        );
        assert_eq!(second.limits(), first.limits());
        assert!(second.warnings.is_empty(), "{}", second.warnings);
    }
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn python_reads_a_written_descriptor_alike() {
    let mut driver = oven();
    // Python's validator wants bounds on every numeric setting.
    driver.settings.pop();
    let bound = bind(
        driver,
        Some(super::package(&DESCRIPTOR.replace("serial", "link"))),
        None,
    )
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("DEVICE.md"), CARD).unwrap();
    fs::write(
        folder.path().join("descriptor.yaml"),
        bound.descriptor_yaml(),
    )
    .unwrap();
    let script = "import json, sys; from openmhp import package, validate; p = package.load_package(sys.argv[1]); \
                  print(json.dumps([p.descriptor, validate.validate(p)[0]]))";
    let python = std::env::var("MHP_PYTHON").expect("MHP_PYTHON");
    let output = Command::new(python)
        .args(["-c", script])
        .arg(folder.path())
        .output()
        .unwrap();
    let (theirs, errors): (Value, Vec<String>) = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(errors, [""; 0]);

    let mut ours = bound.full();
    ours.as_object_mut().unwrap().remove("mhp");
    for action in ours["actions"].as_array_mut().unwrap() {
        action
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !key.ends_with("_schema"));
    }
    assert_eq!(theirs, ours);
}

#[test]
fn the_labs_config_overrides_the_link_block() {
    let bound = with_config(json!({"port": "COM3", "serial": {"timeout": 2}, "usage_count": 1}));
    let mut link = bound.link_config(&["scpi", "serial"]);
    link.remove("write");
    assert_eq!(
        Value::from(link),
        json!({"port": "COM3", "baud": 9600, "timeout": 2})
    );
}

#[test]
fn record_signals_come_from_the_labs_record() {
    let names = [
        "calibration_status",
        "calibration_due",
        "qualification_status",
        "usage_count",
    ];
    let read = |record: Value| {
        let bound = with_config(json!({"self_state": record}));
        json!(names.map(|name| bound.record(name, 7)))
    };
    assert_eq!(read(json!({})), json!(["unknown", null, "unknown", 7]));
    assert_eq!(
        read(json!({"calibration_due": "2020-02-29", "qualified": true, "usage_count": 40.0})),
        json!(["overdue", "2020-02-29", "qualified", 40])
    );
    assert_eq!(
        read(json!({"calibration_due": "2999-01-01", "qualification_status": "unqualified"})),
        json!(["valid", "2999-01-01", "unqualified", 7])
    );
}

#[test]
fn a_calibration_is_due_for_thirty_days() {
    use crate::codec::calendar::days_since_epoch;
    use crate::package::config::calibration;
    assert_eq!(days_since_epoch("2024-03-01T09:00:00"), Some(19_783));
    assert_eq!(
        [-1, 0, 30, 31].map(calibration),
        ["overdue", "due", "due", "valid"]
    );
}

#[test]
#[cfg(unix)]
fn resources_stay_inside_the_package() {
    use std::os::unix::fs::symlink;
    let outer = tempfile::tempdir().unwrap();
    let (secret, dir) = (outer.path().join("secret.txt"), outer.path().join("oven"));
    fs::create_dir_all(dir.join("scripts")).unwrap();
    fs::write(&secret, "secret").unwrap();
    for (path, text) in [
        ("DEVICE.md", CARD),
        (".env", "key"),
        ("scripts/run.lua", "go()"),
        ("plot.png", "\0PNG"),
    ] {
        fs::write(dir.join(path), text).unwrap();
    }
    symlink(&secret, dir.join("out.txt")).unwrap();
    symlink(outer.path(), dir.join("up")).unwrap();
    symlink(".env", dir.join("env.txt")).unwrap();
    symlink("scripts/run.lua", dir.join("in.txt")).unwrap();
    let bound = bind(oven(), Some(Package::open(&dir).unwrap()), None).unwrap();
    fs::write(dir.join("later.md"), "é".repeat(64_001)).unwrap();

    assert_eq!(
        bound.resources().paths,
        ["in.txt", "later.md", "plot.png", "scripts/run.lua"]
    );
    let outside = [
        "../secret.txt",
        secret.to_str().unwrap(),
        "out.txt",
        "up/secret.txt",
    ];
    for path in outside
        .into_iter()
        .chain([".env", "env.txt", "scripts", "", "absent.md"])
    {
        assert_eq!(
            bound.read_resource(path).unwrap_err().kind(),
            ErrorKind::UnknownName,
            "{path}"
        );
    }
    let read = |path| bound.read_resource(path).unwrap();
    assert_eq!(
        read("scripts/run.lua"),
        json!({"path": "scripts/run.lua", "text": "go()", "truncated": false})
    );
    assert_eq!(
        read("later.md"),
        json!({"path": "later.md", "text": "é".repeat(64_000), "truncated": true})
    );
    assert_eq!(
        (&read("plot.png")["bytes"], &read("plot.png")["text"]),
        (&json!(4), &Value::Null)
    );
}
