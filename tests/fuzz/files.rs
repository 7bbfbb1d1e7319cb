//! Cards, descriptors and method records.

use std::fs;

use mhp::methods::{Filter, Store, check_folder};
use mhp::{Device, Package};
use mhp_fixtures::pump::Pump;
use serde_json::json;

use crate::mutate::{fuzz, fuzz_text};

const CARD: &str = include_str!("../packages/heater/DEVICE.md");
const DESCRIPTOR: &str = include_str!("../packages/heater/descriptor.yaml");
const PUMP_CARD: &str = include_str!("../../mhp-fixtures/packages/pump/DEVICE.md");
const PUMP: &str = "\
settings:
  - &rate {name: rate, limits: {min: 0.5, max: 10}, resolution: 0.1, approval: confirm}
actions:
  - name: dispense
    notes: >-
      One dose.
    params: {volume: {type: number, default: 1}}
    limits: {volume: [0.5, 5]}
safety: {watchdog_s: 10, watchdog_action: estop}
serial: {timeout: 2, eol: \"\\r\\n\", baud: 9600}
";

fn load(card: &str, descriptor: &str) -> Result<Package, String> {
    Package::embedded(&[("DEVICE.md", card), ("descriptor.yaml", descriptor)])
        .map_err(|findings| findings.to_string())
}

#[test]
fn frontmatter() {
    fuzz_text(&[CARD, PUMP_CARD], |card| load(card, "{}").is_ok());
}

#[test]
fn descriptors() {
    fuzz_text(&[DESCRIPTOR, PUMP], |descriptor| {
        let Ok(package) = load(PUMP_CARD, descriptor) else {
            return false;
        };
        let builder = || Device::builder(Pump::default()).package(package.clone());
        if let Ok(pump) = builder().simulated().start() {
            let effective = builder().descriptor_yaml().unwrap();
            load(PUMP_CARD, &effective).expect("its own descriptor must load");
            let write = pump.control().unwrap().write(Pump::RATE, 21.0);
            assert!(write.dry_run().is_err(), "a limit was widened");
        }
        true
    });
}

/// A spoilt record is served as it was or not at all, and a save always gets past it.
#[test]
fn method_records() {
    let record = include_str!("../stored/methods/solvents/fast.v2.yaml");
    let history = include_str!("../stored/methods/solvents/fast.v2.history.jsonl");
    let actions = ["run_method".to_owned()];
    let mut original = None;
    fuzz(20, &[format!("{record}@{history}")], |files| {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("solvents")).unwrap();
        for (text, kind) in files
            .splitn(2, |it| *it == b'@')
            .zip(["yaml", "history.jsonl"])
        {
            fs::write(root.path().join(format!("solvents/fast.v2.{kind}")), text).unwrap();
        }
        let store = Store::new(Some(root.path().into()), actions.to_vec());
        let get = |version| store.get("solvents/fast.v2", None, version).ok();
        let served = [get(None), get(Some(1))].map(|it| it.map(|record| record.params));
        let original = original.get_or_insert_with(|| served.clone());
        assert!(
            served
                .iter()
                .all(|it| it.is_none() || original.contains(it))
        );
        let listed = store.list(&Filter::default()).unwrap().methods.len();
        assert!(listed <= usize::from(served[0].is_some()));
        let problems = check_folder(root.path(), &actions, |_, _| Ok(()));
        assert!(served[0].is_some() || !problems.is_empty());

        let params = json!({"sample": String::from_utf8_lossy(files)});
        let draft = json!({"name": "fast.v2", "project": "solvents", "action": "run_method",
            "compounds": ["dye"], "params": params});
        store.save(draft, "fuzz", None, |_, _| Ok(())).unwrap();
        assert_eq!(get(None).unwrap().params, params);
        served[0].is_some()
    });
}
