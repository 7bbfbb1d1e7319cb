//! `tests/stored/methods` stands for the folders that users already have. Never regenerate it.

use std::fs;
use std::path::Path;

use mhp::methods::{Status, check_folder};
use serde_json::json;

use crate::bench::{ACTION, Bench};

#[test]
fn the_stored_sample_opens_and_takes_a_new_version() {
    let bench = Bench::new();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/methods");
    for project in ["_shared", "solvents"] {
        for file in fs::read_dir(sample.join(project))
            .unwrap()
            .map(Result::unwrap)
        {
            let name = format!("{project}/{}", file.file_name().display());
            bench.write(&name, fs::read(file.path()).unwrap());
        }
    }
    assert_eq!(
        check_folder(&bench.root, &[ACTION.into()], |_, _| Ok(())),
        []
    );
    assert_eq!(bench.ids(), ["_shared/blank", "solvents/fast.v2"]);
    assert_eq!(
        bench.get("solvents/old", None, None).unwrap().status,
        Status::Retired
    );
    assert_eq!(bench.params("blank", 1), json!({"hold_s": 30.0}));
    assert_eq!(bench.params("solvents/fast.v2", 1), json!({"hold_s": 30}));
    let latest = json!({
        "oven_program": [{"temp": 60, "hold_s": 60.0}, {"temp": 200, "ramp_c_min": 20}],
        "sample": "5 µL", "split": "1:30", "vent": "on", "volume_l": 1e-7,
    });
    assert_eq!(bench.params("solvents/fast.v2", 2), latest);

    assert_eq!(bench.put("solvents/fast.v2", json!({})).version, 3);
    assert_eq!(bench.params("solvents/fast.v2", 2), latest);
}
