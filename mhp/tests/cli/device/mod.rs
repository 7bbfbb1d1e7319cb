//! The subcommands that talk to a device, against simulated ones on loopback.

mod effects;
mod jobs;
mod looking;
mod peers;
mod person;
mod scripts;
mod tls;

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mhp::client::{Builder, Events};
use mhp::http::{Http, Server};
use mhp::{Device, Driver, Event, Package};
use mhp_fixtures::pump::{Pump, Syringe};
use mhp_fixtures::{Probe, Speed};
use serde_json::Value;

struct Bench<D> {
    device: Device<D>,
    server: Server,
}

#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

/// `line` is a subcommand and what follows its target.
fn mhp(target: &str, line: &str) -> Command {
    let mut words = line.split(' ');
    let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
    mhp.args(words.next()).arg(target).args(words);
    mhp.env_remove("MHP_TOKEN").stdin(Stdio::null());
    mhp.stdout(Stdio::piped()).stderr(Stdio::piped());
    mhp
}

fn run(target: &str, line: &str) -> Ran {
    finish(mhp(target, line).spawn().unwrap())
}

fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    let code = output.status.code().unwrap();
    Ran { code, out, err }
}

impl<D: Driver> Bench<D> {
    fn serve(builder: Builder<D>) -> Self {
        let device = builder.start().unwrap();
        let server = device.serve_http(Http::at(0).bind().unwrap()).unwrap();
        Self { device, server }
    }

    fn mhp(&self, line: &str) -> Command {
        mhp(&self.server.url(), line)
    }

    fn run(&self, line: &str) -> Ran {
        run(&self.server.url(), line)
    }
}

impl Ran {
    #[track_caller]
    fn says(&self, code: i32, words: &str) -> &Self {
        let said = format!("{} {}", self.out, self.err);
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(self.code == code && said.contains(words), "{self:#?}");
        self
    }

    #[track_caller]
    fn json(&self, code: i32) -> Value {
        assert_eq!(
            (self.code, self.out.lines().count()),
            (code, 1),
            "{self:#?}"
        );
        serde_json::from_str(&self.out).unwrap()
    }
}

/// A pump with a watchdog, so every effect needs its lease.
fn pump(speed: Speed) -> (Bench<Pump>, Probe<Syringe>) {
    let (builder, probe) = Pump::simulated(speed);
    let card = ("DEVICE.md", "---\nid: pump-01\nclass: pump\n---\n");
    let rules = ("descriptor.yaml", "safety: {watchdog_s: 60}\n");
    let package = Package::embedded(&[card, rules]).unwrap();
    (Bench::serve(builder.package(package)), probe)
}

fn await_event(events: &mut Events, is_it: impl Fn(&Event) -> bool) -> Event {
    let mut events = std::iter::from_fn(|| events.next_within(Duration::from_secs(60)));
    events.find(is_it).expect("the event never came")
}
