//! Packages that other people wrote.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use mhp::package::{Package, check};
use serde_json::{Map, Value};

fn assert_loads_as(dir: &Path, expected: &Value) {
    Package::open(dir).unwrap();
    let report = check(dir);
    assert!(report.ok, "{}", report.findings);
    for key in ["id", "class"] {
        assert_eq!(report.descriptor["device"][key], expected[key]);
    }
    for section in ["signals", "settings", "actions"] {
        let entries = report.descriptor[section].as_array().unwrap().iter();
        let names: Value = entries.map(|entry| entry["name"].clone()).collect();
        assert_eq!(names, expected[section], "{}", dir.display());
    }
}

fn assert_all_load(root: &Path, expected: &[u8]) {
    let expected: Map<String, Value> = serde_json::from_slice(expected).unwrap();
    assert!(!expected.is_empty());
    for (name, expected) in &expected {
        assert_loads_as(&root.join(name), expected);
    }
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn the_corpus_loads_with_its_names() {
    let corpus = PathBuf::from(env::var("MHP_SHARED").expect("MHP_SHARED")).join("corpus");
    assert_all_load(&corpus, &fs::read(corpus.join("expected.json")).unwrap());
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn the_packages_of_openmhp_load_with_their_names() {
    let script = "
import json, pathlib, openmhp.package as package
found = {}
for card in pathlib.Path(package.__file__).parent.glob('devices/*/DEVICE.md'):
    full = package.load_package(card.parent).descriptor
    names = {key: [entry['name'] for entry in full[key]] for key in ('signals', 'settings', 'actions')}
    found[str(card.parent)] = full['device'] | names
print(json.dumps(found))";
    let python = env::var("MHP_PYTHON").expect("MHP_PYTHON");
    let output = Command::new(python).args(["-c", script]).output().unwrap();
    assert_all_load(Path::new(""), &output.stdout);
}
