//! Scripts, against simulated instruments.

mod driving;
mod endings;
mod packaged;
mod plans;
mod python;
mod sandbox;

use std::time::{Duration, Instant};

use mhp::client::Builder;
use mhp::lab::Lab;
use mhp::lab::script::{Cause, Failure, Report, Script};
use mhp::{Device, Driver};
use mhp_fixtures::pump::{Pump, Syringe};
use mhp_fixtures::{Probe, Speed};
use serde_json::Value;
use tempfile::TempDir;

/// Far longer than anything here takes, so that only a hang meets it.
const PATIENCE: Duration = Duration::from_secs(60);

/// A lab of one device.
struct Bench<D> {
    lab: Lab,
    device: Device<D>,
    _home: TempDir,
}

impl<D: Driver> Bench<D> {
    fn of(id: &str, builder: Builder<D>) -> Self {
        let (device, _home) = (builder.start().unwrap(), tempfile::tempdir().unwrap());
        let lab = Lab::builder().home(_home.path()).device(id, &device);
        let lab = lab.open().unwrap();
        Self { lab, device, _home }
    }

    #[track_caller]
    fn run(&self, script: &Script) -> Report {
        script.start(&self.lab).poll(PATIENCE).expect("it hangs")
    }
}

fn pump(speed: Speed) -> (Bench<Pump>, Probe<Syringe>) {
    let (builder, probe) = Pump::simulated(speed);
    (Bench::of("pump", builder), probe)
}

/// A script in which `pump` is already the pump.
fn script(source: &str) -> Script {
    Script::new("test", format!("let pump = lab[\"pump\"]; {source}"))
}

#[track_caller]
fn result(report: Report) -> Value {
    assert!(report.ok && report.unsettled.is_empty(), "{report:#?}");
    report.result
}

#[track_caller]
fn failure<'a>(report: &'a Report, cause: Cause, words: &str) -> &'a Failure {
    let is_it = |it: &&Failure| !report.ok && it.cause == cause && it.message.contains(words);
    let found = report.failure.as_ref().filter(is_it);
    found.unwrap_or_else(|| panic!("expected {cause:?} and {words:?}: {report:#?}"))
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(2));
    }
}
