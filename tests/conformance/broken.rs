//! One pump, broken in one way at a time.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mhp::client::Builder;
use mhp::link::{Dialect, Simulator, Wire};
use mhp::testing::{Conformance, Report};
use mhp::{Action, Control, Device, Driver, Fault, Job, Line, Package, Schema};
use mhp::{Setting, Signal, Stopper};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Clone, Copy, Default, PartialEq)]
enum Flaw {
    #[default]
    None,
    PanicsOnNoDoses,
    IgnoresCheckpoints,
    StopTakesTheHandlersLock,
    WrongStopCommand,
    StoppedIsAlwaysTrue,
    ResultBreaksItsShape,
    InstrumentHasALowerLimit,
    GarbledSignal,
    Unclamped,
    Unwritten,
}

#[derive(Device, Default)]
#[device(class = "pump", link = Line, sync = "VER?", link_config(ack = "OK", nak = "ERR"))]
#[device(estop = Self::stop, stopped = Self::idle, stopped_within_s = 0.01)]
struct Pump {
    #[signal(query = "CLP?")]
    clamped: Signal<bool>,
    #[signal(query = "TMP?")]
    temperature: Signal<f64>,
    #[setting(min = 0.01, max = 20, command = "RAT {}")]
    rate: Setting<f64>,
    #[action(run = Self::dispense, cancellable, interlocks(clamped))]
    dispense: Action<Doses, Percent>,
    flaw: Flaw,
    lock: Mutex<()>,
    test_has_ended: Arc<AtomicBool>,
}

#[derive(Schema, Serialize, Deserialize)]
struct Doses {
    #[schema(min = 0.1, max = 10, max_len = 3)]
    volumes: Vec<f64>,
}

#[derive(Schema, Serialize, Deserialize)]
#[schema(max = 100)]
struct Percent(u8);

impl Pump {
    fn dispense(&self, mut line: Control<Line>, job: &Job, doses: Doses) -> Result<Percent, Fault> {
        let _held = self.lock.lock();
        match self.flaw {
            Flaw::Unwritten => return Err(Fault::not_implemented()),
            Flaw::PanicsOnNoDoses => _ = doses.volumes[0],
            _ => {}
        }
        for volume in doses.volumes {
            line = line.command(format_args!("VOL {volume}")).run()?;
            line = line.command("RUN").run()?;
        }
        while self.flaw == Flaw::IgnoresCheckpoints
            && job.checkpoint().is_err()
            && !self.test_has_ended.load(SeqCst)
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        job.checkpoint()?;
        Ok(Percent(
            100 + u8::from(self.flaw == Flaw::ResultBreaksItsShape),
        ))
    }

    fn stop(&self, line: &Stopper<Line>) -> Result<(), Fault> {
        let _held = (self.flaw == Flaw::StopTakesTheHandlersLock).then(|| self.lock.lock());
        line.command(if self.flaw == Flaw::WrongStopCommand {
            "BEEP"
        } else {
            "STP"
        })
    }

    fn idle(&self, line: &Stopper<Line>) -> Result<bool, Fault> {
        Ok(line.query::<bool>("IDL?")? || self.flaw == Flaw::StoppedIsAlwaysTrue)
    }
}

fn instrument(flaw: Flaw) -> Simulator {
    let mut is_running = false;
    Simulator::new(move |line| {
        is_running = line == "RUN" || (is_running && line != "STP");
        let reply = match line {
            "VER?" => "PUMP 1",
            "CLP?" if flaw == Flaw::Unclamped => "0",
            "IDL?" if is_running => "0",
            "CLP?" | "IDL?" => "1",
            "TMP?" if flaw == Flaw::GarbledSignal => "21,5",
            "TMP?" => "21.5",
            "RAT 20" if flaw == Flaw::InstrumentHasALowerLimit => "ERR too fast",
            _ => "OK",
        };
        Some(reply.into())
    })
}

fn pump(flaw: Flaw, test_has_ended: Arc<AtomicBool>) -> Builder<Pump> {
    let pump = Pump {
        flaw,
        test_has_ended,
        ..Pump::default()
    };
    Device::builder(pump).link(instrument(flaw))
}

fn sound() -> Builder<Pump> {
    pump(Flaw::None, Arc::default())
}

fn report(flaw: Flaw) -> Report {
    let test_has_ended = Arc::<AtomicBool>::default();
    let mut suite = Conformance::new(|| pump(flaw, test_has_ended.clone()));
    if matches!(
        flaw,
        Flaw::IgnoresCheckpoints | Flaw::StopTakesTheHandlersLock
    ) {
        suite = suite.patience(Duration::from_secs(1));
    }
    let report = suite.report();
    test_has_ended.store(true, SeqCst);
    report
}

#[track_caller]
fn assert_lists(entries: &[String], start: &str, part: &str) {
    let is_it = |entry: &String| entry.starts_with(start) && entry.contains(part);
    assert!(entries.iter().any(is_it), "{entries:#?}");
}

#[test]
fn a_sound_driver_passes_with_no_gaps() {
    let report = report(Flaw::None);
    assert!(
        report.failures.is_empty() && report.gaps.is_empty(),
        "{report}"
    );
    assert!(report.passed > 25, "{report}");
}

#[test]
fn a_panic_at_a_bound_is_caught() {
    let failures = report(Flaw::PanicsOnNoDoses).failures;
    assert_lists(&failures, "dispense.volumes of length 0", "panicked");
    assert_eq!(failures.len(), 1);
}

#[test]
fn a_limit_that_the_instrument_refuses_is_caught() {
    let failures = report(Flaw::InstrumentHasALowerLimit).failures;
    assert_lists(&failures, "rate at its max of 20", "too fast");
    assert_eq!(failures.len(), 1);
}

#[test]
fn a_handler_that_outlives_a_stop_or_a_cancel_is_caught() {
    let failures = report(Flaw::IgnoresCheckpoints).failures;
    assert_lists(&failures, "dispense, stopped after 2", "still runs");
    assert_lists(&failures, "dispense, cancelled", "ran on");
}

#[test]
fn a_stop_that_waits_for_the_handler_is_caught() {
    let failures = report(Flaw::StopTakesTheHandlersLock).failures;
    assert_lists(
        &failures,
        "dispense, stopped after 1",
        "waiting for the handler",
    );
}

#[test]
fn a_stop_that_stops_nothing_is_caught() {
    let failures = report(Flaw::WrongStopCommand).failures;
    assert_lists(&failures, "dispense, stopped after 2", "not observed");
}

#[test]
fn an_observation_that_is_never_false_is_pointed_out() {
    assert_lists(
        &report(Flaw::StoppedIsAlwaysTrue).gaps,
        "the stop",
        "never seen",
    );
}

#[test]
fn a_result_outside_its_shape_is_caught() {
    assert_lists(
        &report(Flaw::ResultBreaksItsShape).failures,
        "dispense",
        "shape",
    );
}

#[test]
fn an_unreadable_signal_is_caught() {
    assert_lists(&report(Flaw::GarbledSignal).failures, "temperature", "21,5");
}

#[test]
fn an_action_that_never_ran_does_not_pass() {
    assert_lists(
        &report(Flaw::Unclamped).failures,
        "dispense",
        "interlock `clamped`",
    );
}

#[test]
fn an_unwritten_handler_is_a_gap() {
    let report = report(Flaw::Unwritten);
    assert_lists(&report.gaps, "dispense", "not implemented");
    assert!(report.failures.is_empty(), "{report}");
}

#[test]
fn a_packages_example_that_the_driver_refuses_is_caught() {
    let package = Package::embedded(&[
        ("DEVICE.md", "---\nid: pump-01\nclass: pump\n---\n"),
        (
            "descriptor.yaml",
            "actions: [{name: dispense, examples: [{volumes: [11]}]}]",
        ),
    ]);
    let report = Conformance::new(|| sound().package(package.clone().unwrap())).report();
    assert_lists(&report.failures, "dispense with", "above max 10");
}

#[test]
fn a_misspelt_name_is_no_silent_skip() {
    let report = Conformance::new(sound)
        .example("dispence", json!({}))
        .skip("rate")
        .report();
    assert_lists(&report.failures, "dispence", "no such capability");
    assert_eq!(report.gaps, ["rate: skipped"]);
}

#[test]
fn the_suite_refuses_to_run_on_an_instrument() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    let report = Conformance::new(|| Device::builder(Pump::default()).address(&address)).report();
    assert_lists(&report.failures, "the start", "never on an instrument");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

/// A valve whose dialect deals with a failed command in the given way.
macro_rules! valve {
    (|$wire:ident, $text:ident, $fault:ident| $on_failure:expr) => {{
        struct Handshake;

        impl Dialect for Handshake {
            fn command($wire: &mut Wire<'_, '_>, $text: &str) -> Result<(), Fault> {
                $wire.send($text)?;
                $wire.acknowledged().or_else(|$fault| $on_failure)
            }
        }

        #[derive(Device, Default)]
        #[device(class = "valve", link = Line<Handshake>, link_config(ack = "OK"))]
        struct Valve {
            #[action(command = "STEP")]
            step: Action,
        }

        failures::<Valve>()
    }};
}

fn failures<D: Driver<Link: mhp::link::Link<Transport: From<Simulator>>> + Default>() -> Vec<String>
{
    let build = || Device::builder(D::default()).link(instrument(Flaw::None));
    Conformance::new(build).report().failures
}

#[test]
fn a_dialect_that_resends_is_caught() {
    let failures = valve!(|wire, text, _fault| wire.send(text).and_then(|()| wire.acknowledged()));
    assert_lists(
        &failures,
        "step, with the reply to effect 1 lost",
        "\"STEP\" was sent again",
    );
}

#[test]
fn a_dialect_that_takes_silence_for_a_refusal_is_caught() {
    let failures = valve!(|wire, text, fault| Err(Fault::rejected(fault)));
    assert_lists(
        &failures,
        "step, with the reply to effect 1 lost",
        "ended as Failed",
    );
}

#[test]
fn a_dialect_that_takes_silence_for_success_is_caught() {
    let failures = valve!(|wire, text, _fault| Ok(()));
    assert_lists(
        &failures,
        "step, with the reply to effect 1 lost",
        "ended as Done",
    );
}
