//! `mhp directory`.

use std::io::Write;
use std::process::{Command, Stdio};

use mhp::http::Http;
use mhp_fixtures::Speed;
use mhp_fixtures::pump::Pump;
use serde_json::{Value, json};

#[test]
fn a_manifests_devices_are_found_with_their_live_states() {
    let pump = Pump::simulated(Speed::default()).0.start().unwrap();
    let server = pump.serve_http(Http::at(0).bind().unwrap()).unwrap();
    pump.estop("so that it is not idle").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join("manifest.json");
    let missing = format!("stdio:{}", folder.path().join("no-such-driver").display());
    let rows = json!([
        {"card": {"id": "a", "class": "pump"}, "target": server.url()},
        {"card": {"id": "b", "class": "pump"}, "target": missing},
    ]);
    std::fs::write(&manifest, rows.to_string()).unwrap();

    let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
    mhp.arg("directory").arg(manifest).env_remove("MHP_TOKEN");
    let mut mhp = (mhp.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
    let search = json!({"id": 1, "method": "directory/search", "params": {"query": "pump"}});
    writeln!(mhp.stdin.take().unwrap(), "{search}").unwrap();
    let reply: Value = serde_json::from_slice(&mhp.wait_with_output().unwrap().stdout).unwrap();
    let found = &reply["result"]["results"];
    assert_eq!(
        [&found[0]["state"], &found[1]["state"]],
        ["estop", "unreachable"]
    );
}

#[test]
fn misused_flags_exit_with_2_and_a_missing_manifest_with_1() {
    for (args, code, cause) in [
        ("--http 0 --tls-cert cert.pem", 2, "go together"),
        ("--behind-proxy", 2, "need --http"),
        ("no-such-manifest.json", 1, "cannot read"),
    ] {
        let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
        let output = mhp.arg("directory").args(args.split(' ')).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "{args}: {said}");
        assert!(said.contains(cause), "{args}: {said}");
    }
}
