//! The official Python client, and a device of Python's.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::client::{Client, Generation};

fn python() -> String {
    std::env::var("MHP_PYTHON").expect("set MHP_PYTHON")
}

#[test]
#[ignore = "needs MHP_PYTHON, and mhp-sim beside mhp"]
fn the_official_client_takes_the_walk_through_in_both_generations() {
    let mhp = Path::new(env!("CARGO_BIN_EXE_mhp"));
    assert!(
        mhp.with_file_name("mhp-sim").exists(),
        "run `cargo build -p mhp-fixtures`"
    );
    for version in ["2025-11-25", "2026-07-28"] {
        let home = tempfile::tempdir().unwrap();
        let mut agent = Command::new(python());
        agent
            .args(["-c", include_str!("agent.py"), version])
            .arg(mhp)
            .arg(home.path());
        assert!(agent.status().unwrap().success(), "{version}");
    }
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn a_python_device_is_driven_and_its_stop_is_not_taken_for_observed() {
    let folder = tempfile::tempdir().unwrap();
    let copy = "import openmhp, shutil, sys\n\
                shutil.copytree(openmhp.__path__[0] + '/devices/thermocycler-01', sys.argv[1])";
    let package = folder.path().join("thermocycler-01");
    assert!(
        Command::new(python())
            .args(["-c", copy])
            .arg(&package)
            .status()
            .unwrap()
            .success()
    );
    let target = format!(
        "pcr=stdio:{} -m openmhp.cli serve {}",
        python(),
        package.display()
    );
    let mut client = Client::start(Generation::Session, &[target]);

    let close = json!({"device": "pcr", "name": "close_lid", "wait": true});
    assert_eq!(
        client.call("mhp_invoke", close.clone()).ok()["state"],
        "done"
    );
    let stop = client.call("mhp_estop", json!({"device": "pcr"})).ok();
    assert!(
        stop["stopped"] == false && stop["devices"]["pcr"]["acknowledged"] == true,
        "{stop}"
    );
    client.call("mhp_invoke", close.clone()).refused(-32022, "");
    assert_eq!(
        client
            .confirmed("mhp_lab", json!({"op": "reset", "id": "pcr"}))
            .ok()["state"],
        "idle"
    );
    client.call("mhp_invoke", close).ok();
}
