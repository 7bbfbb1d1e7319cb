use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use mhp::testing::Transcript;
use mhp::{Action, Device, DeviceState, ErrorKind, Event, Line, Reader, Signal};
use serde_json::json;

use crate::rig::*;

#[derive(Device, Default)]
#[device(class = "oven", link = Line, sync = "VER?", estop = "OFF", stopped = (query = "OFF?"))]
struct Oven {
    #[signal(cell, max_age_s = forever)]
    temperature: Signal<f64>,
    #[signal(cell, max_age_s = 0.001)]
    vented: Signal<bool>,
    #[signal(read = Self::read_door, poll_s = 0.02, max_age_s = forever)]
    shut: Signal<bool>,
    #[signal(read = |_, _| Ok(f64::NAN))]
    humidity: Signal<f64>,
    #[signal(query = "ERR?", consumes)]
    error: Signal<u8>,
    #[action(command = "BAKE", interlocks(vented))]
    bake: Action,
    polls: Arc<AtomicU32>,
}

impl Oven {
    fn read_door(&self, line: &Reader<Line>) -> Result<bool, mhp::Fault> {
        self.polls.fetch_add(1, SeqCst);
        line.query("SHUT?")
    }
}

fn start_oven(oven: Oven) -> (Device<Oven>, Transcript) {
    let script = Transcript::new()
        .whenever("VER?", "Oven 1")
        .whenever("SHUT?", "1");
    script.allow("OFF").whenever("OFF?", "1");
    (
        Device::builder(oven).link(script.clone()).start().unwrap(),
        script,
    )
}

#[test]
fn a_cell_serves_and_announces_what_the_driver_set() {
    let oven = Oven::default();
    let temperature = oven.temperature.clone();
    let (device, _) = start_oven(oven);
    let mut events = device.subscribe().unwrap();
    assert_says(device.read(Oven::TEMPERATURE).unwrap_err(), "no value yet");
    temperature.set(21.5);
    assert_eq!(device.read(Oven::TEMPERATURE).unwrap(), 21.5);
    let is_it = |event: &Event| matches!(event, Event::Signal { value, .. } if *value == 21.5);
    assert!(drain(&mut events).iter().any(is_it));
}

#[test]
fn a_stale_cell_is_unreadable_and_opens_its_interlock() {
    let oven = Oven::default();
    oven.vented.set(true);
    let (device, script) = start_oven(oven);
    eventually("the cell to age", || device.read(Oven::VENTED).is_err());
    let (_, error) = refused(device.control().unwrap().invoke(Oven::BAKE, ()).run());
    assert_eq!(error.kind(), ErrorKind::InterlockOpen);
    assert_says(error, "old");
    script.finish();
}

#[test]
fn a_reading_that_is_not_a_number_is_an_error() {
    let oven = Oven::default();
    oven.temperature.set(f64::INFINITY);
    let (device, script) = start_oven(oven);
    assert_says(device.read(Oven::HUMIDITY).unwrap_err(), "NaN");
    assert_says(device.read(Oven::TEMPERATURE).unwrap_err(), "cannot read");
    let all = device.query("signals/read", json!({})).unwrap();
    assert_eq!(
        (all["values"].get("humidity"), &all["values"]["shut"]),
        (None, &json!(true))
    );
    assert_says(&all["errors"]["humidity"], "NaN");
    script.finish();
}

#[test]
fn a_signal_that_reading_clears_is_read_only_by_name() {
    let (device, script) = start_oven(Oven::default());
    device.query("signals/read", json!({})).unwrap();
    device
        .query("signals/read", json!({"names": ["error", "typo"]}))
        .unwrap_err();
    script.query("ERR?", "7");
    assert_eq!(device.read(Oven::ERROR).unwrap(), 7);
    script.finish();
}

#[test]
fn a_polled_signal_is_announced_when_it_changes() {
    let oven = Oven::default();
    let (shut, polls) = (oven.shut.clone(), oven.polls.clone());
    let (device, script) = start_oven(oven);
    eventually("two polls", || polls.load(SeqCst) >= 2);
    let mut events = device.subscribe().unwrap();
    script.whenever("SHUT?", "0");
    let event = events.next_within(PATIENCE);
    assert!(matches!(event, Some(Event::Signal { value, .. }) if value == false));
    assert_eq!(
        (device.read(Oven::SHUT).unwrap(), shut.get()),
        (false, Some(false))
    );
}

#[test]
fn an_interlock_on_a_polled_signal_is_read_afresh() {
    #[derive(Device, Default)]
    #[device(class = "oven", link = Line)]
    struct Slow {
        #[signal(query = "SHUT?", poll_s = 3600, max_age_s = forever)]
        shut: Signal<bool>,
        #[action(command = "BAKE", interlocks(shut))]
        bake: Action,
    }
    let (oven, script) = (Slow::default(), Transcript::new().query("SHUT?", "1"));
    let shut = oven.shut.clone();
    let device = Device::builder(oven)
        .link(script.query("SHUT?", "0"))
        .start()
        .unwrap();
    eventually("the first poll", || shut.get().is_some());
    assert!(device.read(Slow::SHUT).unwrap());
    let (_, error) = refused(device.control().unwrap().invoke(Slow::BAKE, ()).run());
    assert_eq!(error.kind(), ErrorKind::InterlockOpen);
    script.finish();
}

#[test]
fn failed_reads_polls_and_departing_subscribers_latch_nothing_and_leave_a_proof_standing() {
    let oven = Oven::default();
    let (temperature, polls) = (oven.temperature.clone(), oven.polls.clone());
    let (device, _) = start_oven(oven);
    let disturb = || {
        device.read(Oven::HUMIDITY).unwrap_err();
        drop(device.subscribe());
        temperature.set(20.0);
        let before = polls.load(SeqCst);
        eventually("two polls", || polls.load(SeqCst) >= before + 2);
    };
    disturb();
    assert_eq!(state(&device), DeviceState::Idle);

    mhp::testing::lose_next_reply(&device);
    let lost = fenced(reset(&device).run());
    let proof = device.estop("test").unwrap().observe().unwrap();
    disturb();
    lost.recover_without_outcome(proof).unwrap();
}
