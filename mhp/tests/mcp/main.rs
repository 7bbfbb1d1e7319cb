//! `mhp mcp`, over real pipes, against simulated devices on loopback.

mod client;
mod confirming;
mod fencing;
mod fleet;
mod frames;
mod python;
mod scripts;
mod stopping;
mod tools;

use std::time::Duration;

use mhp::client::{Builder, Events};
use mhp::http::{Http, Server};
use mhp::{Device, Driver, Event, Package};
use mhp_fixtures::pump::{Pump, Syringe};
use mhp_fixtures::{Probe, Speed};
use serde_json::{Value, json};
use tempfile::TempDir;

use client::{Client, Generation};

struct Served<D> {
    device: Device<D>,
    server: Server,
}

impl<D: Driver> Served<D> {
    fn new(builder: Builder<D>) -> Self {
        let device = builder.start().unwrap();
        let server = device.serve_http(Http::at(0).bind().unwrap()).unwrap();
        Self { device, server }
    }

    fn named(&self, name: &str) -> String {
        format!("{name}={}", self.server.url())
    }
}

fn pump(speed: Speed) -> (Served<Pump>, Probe<Syringe>) {
    let (builder, syringe) = Pump::simulated(speed);
    (Served::new(builder), syringe)
}

/// A pump whose package has this file, and the package's folder.
fn pump_with(path: &str, text: &str, speed: Speed) -> (Served<Pump>, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    Pump::PACKAGE.unpack(folder.path()).unwrap();
    let file = folder.path().join(path);
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    std::fs::write(file, text).unwrap();
    let package = Package::open(folder.path()).unwrap();
    (
        Served::new(Pump::simulated(speed).0.package(package)),
        folder,
    )
}

/// A client that can ask a person, with one pump, named `pump`.
fn lab(generation: Generation, speed: Speed) -> (Client, Served<Pump>, Probe<Syringe>) {
    let (pump, syringe) = pump(speed);
    let client = Client::start(generation, &[pump.named("pump")]);
    (client, pump, syringe)
}

/// Beside `pump`, it has a device `gone`, whose program does not exist.
fn lab_with_one_gone() -> (Client, Served<Pump>) {
    let ((pump, _), folder) = (pump(Speed::default()), tempfile::tempdir().unwrap());
    let gone = format!("gone=stdio:{}", folder.path().join("driver").display());
    let client = Client::start(Generation::Session, &[pump.named("pump"), gone]);
    (client, pump)
}

fn dose(wait: bool) -> Value {
    json!({"device": "pump", "name": "dispense", "params": {"volume": 1}, "wait": wait})
}

fn purge() -> Value {
    json!({"device": "pump", "name": "purge", "wait": true})
}

fn reset() -> Value {
    json!({"op": "reset", "id": "pump"})
}

/// Waits until a job has caused its effect.
fn await_progress(events: &mut Events) {
    let mut next = || events.next_within(Duration::from_secs(60)).unwrap();
    while !matches!(next(), Event::JobProgress { .. }) {}
}
