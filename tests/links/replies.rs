//! Each reply stays with its request.

use std::thread;

use mhp::DeviceState;
use serde_json::json;

use crate::instrument::{CABLES, Cable};
use crate::pump::{Pump, acknowledging, drive, exercise, plain};
use crate::{assert_fails, assert_refused, assert_unknown, start};

#[test]
fn one_driver_runs_over_either_cable() {
    for instrument in CABLES.map(plain) {
        exercise(&drive(&instrument, json!({})));
        assert_eq!(instrument.times_heard("RAT 2.5"), 1);
    }
}

#[test]
fn a_late_reply_never_answers_another_query() {
    for instrument in CABLES.map(plain) {
        let pump = drive(&instrument, json!({}));
        instrument.stall_at("VOL?");
        instrument.resume_at("VER?");
        assert_fails(pump.read(Pump::HASTY_VOLUME), "no reply within 20ms");
        assert_eq!(pump.read(Pump::PRESSURE).unwrap(), 3.25);
        assert!(
            instrument
                .heard()
                .ends_with(&["VOL?", "VER?", "PRS?"].map(String::from))
        );
        assert_eq!(pump.state(), DeviceState::Idle);
    }
}

#[test]
fn a_late_reply_to_the_sync_query_itself_shifts_nothing() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(&instrument, json!({}));
    pump.read(Pump::VOLUME).unwrap();
    instrument.stall_at("VER?");
    instrument.resume_at("VER?");
    assert_fails(pump.read(Pump::HASTY_VERSION), "no reply");
    assert_eq!(pump.read(Pump::TAG).unwrap(), "acid");
}

#[test]
fn without_sync_a_timeout_reopens_the_line_and_forbids_a_proof() {
    let instrument = plain(Cable::Tcp);
    let pump = start::<Pump>(&instrument.address, json!({}));
    instrument.once("VOL?", "12");
    assert_fails(pump.read(Pump::HASTY_VOLUME), "no reply");
    assert_eq!(pump.read(Pump::PRESSURE).unwrap(), 3.25);
    assert_fails(pump.estop("test").unwrap().observe(), "no `sync`");
}

#[test]
fn a_serial_port_reopens_despite_its_own_lock() {
    let instrument = plain(Cable::Serial);
    let pump = start::<Pump>(&instrument.address, json!({}));
    instrument.once("VOL?", "");
    assert_fails(pump.read(Pump::HASTY_VOLUME), "no reply");
    assert_eq!(pump.read(Pump::PRESSURE).unwrap(), 3.25);
}

#[test]
fn a_command_acknowledged_too_late_is_sent_once_and_unknown() {
    for instrument in CABLES.map(acknowledging) {
        let pump = drive(&instrument, json!({"ack": "OK"}));
        instrument.stall_at("RUN");
        instrument.resume_at("STP");
        let run = pump.control().unwrap().invoke(Pump::HASTY_RUN, ()).run();
        let control = assert_unknown(run, "no reply");
        assert_eq!(pump.state(), DeviceState::Fault);
        control.reset().run().unwrap();
        assert_eq!(instrument.times_heard("RUN"), 1);
        assert_eq!(pump.read(Pump::VOLUME).unwrap(), 12.5);
    }
}

#[test]
fn a_command_can_outlast_the_links_timeout() {
    let instrument = acknowledging(Cable::Tcp);
    let pump = start::<Pump>(&instrument.address, json!({"ack": "OK", "timeout": 0.05}));
    instrument.stall_at("HOM");
    let homing = pump
        .control()
        .unwrap()
        .invoke(Pump::HOME, ())
        .issue()
        .unwrap();
    instrument.wait_for("HOM");
    let homing = homing.poll(std::time::Duration::from_millis(200));
    instrument.resume();
    homing.wait().unwrap();
}

#[test]
fn threads_that_share_a_link_each_get_their_own_replies() {
    for instrument in CABLES.map(acknowledging) {
        let pump = &drive(&instrument, json!({"ack": "OK"}));
        thread::scope(|scope| {
            for (signal, value) in [(Pump::VOLUME, 12.5), (Pump::PRESSURE, 3.25)] {
                scope.spawn(move || {
                    (0..300).for_each(|_| assert_eq!(pump.read(signal).unwrap(), value))
                });
            }
            (0..30).for_each(|_| drop(pump.estop("test").unwrap()));
        });
    }
}

#[test]
fn an_unasked_line_answers_nothing() {
    for instrument in CABLES.map(plain) {
        let pump = drive(&instrument, json!({}));
        instrument.once("VOL?", "12.5\r\n99\r\n");
        assert_eq!(pump.read(Pump::VOLUME).unwrap(), 12.5);
        assert_eq!(pump.read(Pump::PRESSURE).unwrap(), 3.25);
    }
}

#[test]
fn a_stray_in_place_of_a_reply_spoils_only_that_query() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(&instrument, json!({}));
    instrument.once("VOL?", "LOW OIL\r\n");
    assert_fails(pump.read(Pump::VOLUME), "expected a number");
    instrument.once("VER?", "12.5\r\nV1.0\r\n");
    assert_eq!(pump.read(Pump::PRESSURE).unwrap(), 3.25);
    assert_eq!(instrument.times_heard("VER?"), 3);
}

#[test]
fn a_refused_first_command_fails_cleanly_in_the_instruments_words() {
    let lines = [
        (
            acknowledging(Cable::Serial),
            json!({"ack": "OK", "nak": "\\x15"}),
        ),
        (plain(Cable::Tcp), json!({"nak": "\\x15"})),
    ];
    for (instrument, block) in lines {
        let pump = drive(&instrument, block);
        instrument.once("RAT 19", "\x15 too fast\r\n");
        assert_refused(
            pump.control().unwrap().write(Pump::RATE, 19.0).run(),
            "too fast",
        );
        assert_eq!(
            (pump.state(), instrument.times_heard("STP")),
            (DeviceState::Idle, 0)
        );
        exercise(&pump);
    }
}

#[test]
fn a_string_cannot_become_a_second_command() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(
        &instrument,
        json!({"eol": "!\r\n", "reply_eol": "\r\n", "bits": 7}),
    );
    let write = |key, text: &str| pump.control().unwrap().write(key, text.into()).run();
    assert_refused(write(Pump::LABEL, "a\nRUN"), "newline");
    for label in ["a;RUN", "a!RUN", "aÊRUN"] {
        assert_refused(write(Pump::LABEL, label), "could start a second command");
    }
    for quoted in [r"a\nRUN", r"a\rRUN", r"a\u0085RUN"] {
        assert_refused(write(Pump::DISPLAY, quoted), "could start a second command");
    }
    assert_eq!(
        (pump.state(), instrument.heard()),
        (DeviceState::Idle, vec![])
    );
}
