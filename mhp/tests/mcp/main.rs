//! `mhp mcp`, over real pipes, against simulated devices on loopback.

mod client;
mod confirming;
mod fencing;
mod fleet;
mod python;
mod scripts;
mod stopping;
mod tools;

use std::time::Duration;

use mhp::client::{Builder, Events};
use mhp::http::{Http, Server};
use mhp::{Device, Driver, Event};
use mhp_fixtures::pump::{Pump, Syringe};
use mhp_fixtures::{Probe, Speed};
use serde_json::{Value, json};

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

/// A client that can ask a person, with one pump, named `pump`.
fn lab(generation: Generation, speed: Speed) -> (Client, Served<Pump>, Probe<Syringe>) {
    let (pump, syringe) = pump(speed);
    let client = Client::start(generation, &[pump.named("pump")]);
    (client, pump, syringe)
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
