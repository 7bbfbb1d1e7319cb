//! `mhp-sim rigol gates`.

use std::process::Command;

use mhp::controlled::gates::Recording;
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario};
use serde_json::{Value, json};

/// What it printed if it passed, or else its exit code and why.
fn gates(flags: &[&str]) -> Result<String, String> {
    let mut sim = Command::new(env!("CARGO_BIN_EXE_mhp-sim"));
    let output = sim.args(["rigol", "gates"]).args(flags).output().unwrap();
    match output.status.code().unwrap() {
        0 => Ok(String::from_utf8(output.stdout).unwrap()),
        code => Err(format!(
            "{code} {}",
            String::from_utf8_lossy(&output.stderr)
        )),
    }
}

#[track_caller]
fn assert_fails(flags: &[&str], code: char, words: &str) {
    let failure = gates(flags).unwrap_err();
    assert!(
        failure.starts_with(code) && failure.contains(words),
        "{failure}"
    );
}

#[test]
fn the_fingerprint_holds_from_one_process_to_the_next() {
    let verdict = gates(&[]).unwrap();
    let fingerprint = verdict.trim().strip_prefix("G3 passed: ").unwrap();
    gates(&["--fingerprint", fingerprint]).unwrap();
    assert_fails(&["--fingerprint", "sha256:00"], '1', "has changed");
    assert_fails(&["--risk-floor", "R2"], '1', "under the floor");
    assert_fails(&["--risk-floor", "high"], '2', "`R3`");
}

#[test]
fn the_declaration_is_printed_as_json() {
    let printed: Value = serde_json::from_str(&gates(&["--declaration"]).unwrap()).unwrap();
    assert_eq!(printed, json!(Rigol::declaration()));
}

#[test]
fn a_recording_is_read_from_a_file() {
    let recording = Recording::default();
    let peer = recording.of(FakeServer::new(Scenario::default()));
    let device = Rigol::over(peer).start().unwrap();
    device.read(Rigol::TRIGGER_STATUS).unwrap();
    let requests = recording.requests();
    let lines: String = requests
        .iter()
        .map(|it| format!("{}\n", json!(it)))
        .collect();

    let file = tempfile::NamedTempFile::new().unwrap();
    let flags = ["--requests", file.path().to_str().unwrap()];
    std::fs::write(&file, &lines).unwrap();
    assert!(gates(&flags).unwrap().ends_with("recorded requests: 2\n"));
    std::fs::write(&file, lines.replace("get_status", "scpi_command")).unwrap();
    assert_fails(&flags, '1', "request 2: no tool");
    std::fs::write(&file, lines + "{}\n").unwrap();
    assert_fails(&flags, '1', ":3: missing field");
}
