//! Each example, run as the README says to run it.

use std::process::Command;

fn output_of(example: &str) -> String {
    cargo("run", &["--example", example])
}

fn cargo(command: &str, arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO"))
        .args([command, "--quiet"])
        .args(cfg!(feature = "http").then_some("--features=http"))
        .args(arguments)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{errors}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_says_in_order(output: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(output, |rest, part| match rest.split_once(part) {
            Some((_, rest)) => rest,
            None => panic!("{part:?} is missing or out of order in:\n{output}"),
        });
}

const PCR: [&str; 4] = ["outcome unknown", "[#", "] cycle", "30 cycles in 1 run;"];

#[test]
fn pcr_loses_a_reply_shows_progress_and_runs_once() {
    assert_says_in_order(&output_of("pcr"), &PCR);
}

#[test]
fn pcr_runs_the_same_over_stdio() {
    let messages = cargo("build", &["--bin", "mhp-sim", "--message-format=json"]);
    let simulator = messages.lines().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(str::to_owned)
    });
    let target = format!("stdio:'{}' thermocycler", simulator.unwrap());
    assert_says_in_order(&cargo("run", &["--example", "pcr", &target]), &PCR);
}

#[test]
#[cfg(feature = "http")]
fn pcr_runs_the_same_over_http() {
    let (builder, _) = mhp_fixtures::thermocycler::Thermocycler::simulated(Default::default());
    let device = builder.start().unwrap();
    let server = device.serve_http(mhp::http::Http::at(0).bind().unwrap());
    let server = server.unwrap();
    assert_says_in_order(&cargo("run", &["--example", "pcr", &server.url()]), &PCR);
    assert_eq!(device.jobs().unwrap().len(), 1);
}

#[test]
fn lost_reply_doses_once() {
    let parts = [
        "outcome unknown",
        "another Control: ",
        "reconciled: 1.5 mL",
        "counts 1 dose, 1.5 mL in all",
    ];
    assert_says_in_order(&output_of("lost_reply"), &parts);
}

#[test]
fn methods_improves_a_separation_and_shows_the_change() {
    let parts = [
        "no method for ethanol",
        "first guess: overlapping",
        "with less flow: separated",
        "solvents/alcohols v1 -> solvents/alcohols v2",
        "carrier_flow_ml_min: 3.0 -> 1.2",
    ];
    assert_says_in_order(&output_of("methods"), &parts);
}

#[test]
fn scope_saves_a_waveform_and_a_screenshot_and_proves_its_stop() {
    let output = output_of("scope");
    let parts = [
        "2.000000E-06 s",
        "RUN",
        "1031 points",
        "3x2 pixels",
        "StopProof",
    ];
    assert_says_in_order(&output, &parts);
    let folder = std::path::Path::new(output.split_once("saved in ").unwrap().1.trim_end());
    let saved =
        ["waveform.json", "screenshot.png"].map(|it| std::fs::read(folder.join(it)).unwrap());
    std::fs::remove_dir_all(folder).unwrap();
    assert!(saved[0].starts_with(b"{\"channel\":1,") && saved[1].starts_with(b"\x89PNG"));
}
