#[path = "../common/mod.rs"]
mod common;

use std::time::Duration;

use mhp::client::Builder;
use mhp::driver::Acknowledgement;
use mhp::testing::Conformance;
use mhp::{Device, ErrorKind, Progress};
use serde_json::Value;

use super::{Centrifuge, device};

/// Runs an action, plays the operator, and gives what they were asked.
fn with_operator(device: &Device<Centrifuge>, action: &str, notes: &str) -> anyhow::Result<String> {
    let request = device
        .untyped()
        .control()?
        .invoke_named(action, Value::Null);
    let mut job = request.approve(|_| true)?.issue()?;
    let (id, instruction) = loop {
        let record = job.job()?;
        if let Some(instruction) = record.waiting {
            break (record.id, instruction);
        }
        let Progress::Pending(pending) = job.poll(Duration::from_millis(1)) else {
            anyhow::bail!("`{action}` asked nothing");
        };
        job = pending;
    };
    let word = Acknowledgement {
        job: id.to_string(),
        done: true,
        notes: Some(notes.into()),
    };
    let word = job.invoke_named("acknowledge", serde_json::to_value(word)?);
    word.approve(|_| true)?.run()?.0.wait()?;
    Ok(instruction)
}

fn get_ready(device: &Device<Centrifuge>) -> anyhow::Result<()> {
    with_operator(device, "load", "")?;
    let control = device.control()?.write(Centrifuge::SPEED, 3000.0).run()?;
    control.write(Centrifuge::DURATION_S, 60.0).run()?;
    Ok(())
}

fn assert_conforms(build: impl Fn() -> Builder<Centrifuge>) {
    let suite = Conformance::new(|| build().simulated());
    suite
        .before("spin", |device| Ok(get_ready(device)?))
        .assert();
}

#[test]
fn the_operator_is_told_the_program_and_reports_the_speed() -> anyhow::Result<()> {
    let centrifuge = device().simulated().start()?;
    get_ready(&centrifuge)?;
    assert!(with_operator(&centrifuge, "spin", "2980")?.starts_with("Spin at 3000 rpm for 60 s."));
    assert_eq!(centrifuge.read(Centrifuge::ACTUAL_SPEED)?, Some(2980.0));
    Ok(())
}

#[test]
fn it_spins_only_when_it_is_loaded_and_programmed() -> anyhow::Result<()> {
    let centrifuge = device().simulated().start()?;
    let refusal = || {
        let spin = centrifuge.control().unwrap().invoke(Centrifuge::SPIN, ());
        spin.dry_run().err().map(|error| error.kind())
    };
    assert_eq!(refusal(), Some(ErrorKind::InterlockOpen));
    with_operator(&centrifuge, "load", "")?;
    assert_eq!(refusal(), Some(ErrorKind::InvalidValue));
    get_ready(&centrifuge)?;
    assert_eq!(refusal(), None);
    with_operator(&centrifuge, "open_door", "")?;
    assert_eq!(refusal(), Some(ErrorKind::InterlockOpen));
    Ok(())
}

#[test]
fn it_conforms() {
    assert_conforms(device);
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn it_binds_the_manual_centrifuge_package() {
    assert_conforms(|| device().package_at(common::shared("corpus/manual-benchtop-centrifuge")));
}
