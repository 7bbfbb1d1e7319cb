//! What `mhp-sim` starts with, and what it refuses.

use std::path::{Path, PathBuf};
use std::{env, fs};

use mhp_fixtures::thermocycler::Thermocycler;
use serde_json::json;

use crate::sim::{Sim, command, refusal, text};

const INSTRUMENTS: [&str; 3] = ["thermocycler", "pump", "gc"];

#[test]
fn each_instrument_starts_anywhere_and_leaves_nothing_behind() {
    for instrument in INSTRUMENTS {
        let empty = tempfile::tempdir().unwrap();
        let places = ["TMPDIR", "MHP_HOME", "HOME"].map(|name| (name, empty.path()));
        let mut sim = Sim::spawn(command(&[instrument]).current_dir(&empty).envs(places));
        let device = &sim.call("initialize", json!({}))["device"];
        assert_eq!(device["id"], format!("sim-{instrument}"));
        assert_eq!(sim.call("signals/read", json!({})).get("errors"), None);
        assert_eq!(sim.call("safety/estop", json!({}))["stopped"], true);
        sim.close_input();
        assert_eq!(fs::read_dir(&empty).unwrap().count(), 0, "{instrument}");
    }
}

#[test]
fn the_built_in_packages_have_no_findings() {
    for instrument in INSTRUMENTS {
        let packages = Path::new(env!("CARGO_MANIFEST_DIR")).join("packages");
        let report = mhp::package::check(packages.join(instrument));
        assert!(report.findings.is_empty(), "{}", report.findings);
    }
}

#[test]
fn mistaken_arguments_are_explained() {
    assert!(refusal(&[]).contains("name an instrument"));
    assert!(refusal(&["kettle"]).contains("`kettle` is not an instrument"));
    assert!(refusal(&["pump", "--sped", "1"]).contains("--sped"));
    assert!(refusal(&["pump", "--link", "tcp://127.0.0.1:1"]).contains("remove --link"));
    for speed in ["--speed", "--speed=0", "--speed=nan", "--speed=fast"] {
        assert!(refusal(&["pump", speed]).contains("--speed: give the"));
    }
}

#[test]
fn a_package_that_does_not_bind_is_refused_with_every_finding() {
    let folder = tempfile::tempdir().unwrap();
    Thermocycler::PACKAGE.unpack(&folder).unwrap();
    let descriptor = "settings:
  - {name: target_temperature, type: number, limits: {min: 4, max: 120}}
actions:
  - {name: open_lid, approval: auto}
  - {name: shake}
";
    fs::write(folder.path().join("descriptor.yaml"), descriptor).unwrap();
    let findings = refusal(&["thermocycler", "--package", text(folder.path())]);
    for place in [
        "descriptor.yaml:2",
        "descriptor.yaml:4",
        "descriptor.yaml:5",
    ] {
        assert!(findings.contains(place), "{findings}");
    }
}

#[test]
fn a_package_that_binds_is_enforced() {
    let folder = tempfile::tempdir().unwrap();
    Thermocycler::PACKAGE.unpack(&folder).unwrap();
    let descriptor = "settings: [{name: target_temperature, type: number, limits: {max: 50}}]";
    fs::write(folder.path().join("descriptor.yaml"), descriptor).unwrap();
    let mut sim = Sim::start(&["thermocycler", "--package", text(folder.path())]);
    let write = |value| json!({"name": "target_temperature", "value": value});
    assert_eq!(sim.error_code("settings/write", write(51)), -32010);
    sim.call("settings/write", write(50));
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn the_specifications_package_binds_once_its_prose_is_quoted() {
    let shared = PathBuf::from(env::var_os("MHP_SHARED").expect("MHP_SHARED"));
    let specification = fs::read_to_string(shared.join("spec/device-package.md")).unwrap();
    let part = |from: &str, to: &str| {
        let rest = &specification[specification.find(from).unwrap()..];
        &rest[..rest.find(to).unwrap()]
    };
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let args = ["thermocycler", "--package", text(folder.path())];
    let printed = part("device:\n  notes:", "4.3 Resources");
    write("DEVICE.md", part("---\nmhp:", "4.2 descriptor.yaml"));
    write("descriptor.yaml", printed);
    assert!(refusal(&args).contains("quote"));

    let prose = part("array of {", "\n");
    write(
        "descriptor.yaml",
        &printed.replace(prose, &format!("'{prose}'")),
    );
    let mut sim = Sim::start(&args);
    let full = sim.call("device/describe", json!({}));
    let example = &full["actions"][0]["examples"][0];
    sim.call("session/acquire", json!({}));
    let request = json!({"name": "run_protocol", "params": example});
    let started = sim.call("actions/invoke", request);
    let job = sim.finished_job(&started["job"]["id"]);
    assert_eq!(job["result"]["cycles_completed"], 30);
}
