use std::io::{BufRead, BufReader};
use std::process::Command;

use mhp::http::Http;
use mhp_fixtures::Speed;
use mhp_fixtures::thermocycler::Thermocycler;
use serde_json::{Value, json};

use super::{Bench, finish, mhp, pump, run};

fn thermocycler() -> Bench<Thermocycler> {
    Bench::serve(Thermocycler::simulated(Speed::default()).0)
}

#[test]
fn a_description_shows_units_limits_and_rules() {
    let bench = thermocycler();
    (bench.run("describe").says(0, "state idle"))
        .says(0, "target_temperature number degC 4 to 105")
        .says(0, "run_protocol long, needs lid_closed")
        .says(0, "temp number degC 4 to 105 required")
        .says(0, "open_lid confirm, needs lid_cool");
    let full = bench.device.describe(mhp::package::Tier::Full).unwrap();
    assert_eq!(bench.run("describe --json").json(0), full);
}

#[test]
fn a_signal_that_fails_does_not_hide_the_others() {
    let bench = thermocycler();
    bench.run("read").says(0, "block_temperature 22.0 degC");
    let one = bench.run("read lid_closed --json").json(0);
    assert_eq!(one, json!({"values": {"lid_closed": true}}));
    let fail = json!({"on": "lid_closed", "mode": "refuse", "times": 2});
    bench.device.query("sim/fault", fail).unwrap();
    for line in ["read", "read lid_closed cycle"] {
        (bench.run(line).says(1, "lid_closed unreadable"))
            .says(1, "cycle 0")
            .says(1, "cannot read `lid_closed`");
    }
}

#[test]
fn watch_prints_each_change_and_ends_when_the_device_is_gone() {
    let (bench, probe) = pump(Speed::default());
    let start = |line| {
        let mut child = bench.mhp(line).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        lines.next().unwrap().unwrap();
        (child, lines.map(Result::unwrap))
    };
    let (plain, mut lines) = start("watch clamped --every 0.02");
    let (for_programs, mut events) = start("watch clamped --json");
    assert_eq!(lines.next().unwrap(), "clamped = true");
    probe.change(|syringe| syringe.clamped = false);
    assert_eq!(lines.next().unwrap(), "clamped = false");
    bench.run("write rate 3").says(0, "rate = 3");
    assert!(lines.next().unwrap().starts_with("rate = 3 mL/min, set by"));
    assert!(events.any(|line| {
        let event: Value = serde_json::from_str(&line).unwrap();
        event["method"] == "notifications/settings/changed"
    }));
    drop(bench);
    for watcher in [plain, for_programs] {
        finish(watcher).says(1, "error:");
    }
}

#[test]
fn a_token_is_taken_from_a_file_or_the_environment() {
    let (token, bench) = ("a-token-for-these-tests", thermocycler());
    let guarded = Http::at(0).token(token).bind().unwrap();
    let guarded = bench.device.serve_http(guarded).unwrap();
    let url = guarded.url();
    run(&url, "estop")
        .says(1, "token")
        .says(1, "may still be running");
    finish(mhp(&url, "read").env("MHP_TOKEN", token).spawn().unwrap()).says(0, "cycle");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{token}\n")).unwrap();
    let mut filed = mhp(&url, "read --token-file");
    finish(filed.arg(file.path()).spawn().unwrap()).says(0, "cycle");
}

#[test]
fn completions_know_the_subcommands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
        let script = mhp.args(["completions", shell]).output().unwrap().stdout;
        let script = String::from_utf8(script).unwrap();
        assert!(script.contains("estop") && script.contains("dry-run"));
    }
}
