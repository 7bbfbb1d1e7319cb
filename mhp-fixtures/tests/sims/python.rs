//! Python `openmhp`'s client, on its own packages, served by us and by its own server.

use std::env;
use std::process::Command;

use crate::sim::MHP_SIM;

/// Runs the scenario, and gives the keys at which our replies differ from Python's.
fn differences(instrument: &str) -> Vec<String> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sims/peer.py");
    let output = Command::new(env::var_os("MHP_PYTHON").expect("MHP_PYTHON"))
        .args(["-B", script, MHP_SIM, instrument])
        .output()
        .unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
    let printed = String::from_utf8(output.stdout).unwrap();
    printed.lines().map(str::to_owned).collect()
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn it_operates_the_thermocycler() {
    assert_eq!(differences("thermocycler"), [""; 0]);
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn it_develops_a_method_on_the_chromatograph() {
    let expected = [
        // Python lists a package's files once, so it lacks the methods saved since it started.
        "device/describe.resources differs",
        "notifications/jobs/progress.phase is missing",
        "notifications/jobs/progress.elapsed_s is missing",
    ];
    assert_eq!(differences("gc"), expected);
}
