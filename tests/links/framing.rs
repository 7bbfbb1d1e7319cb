//! An instrument's habits, declared once on the link.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::instrument::{CABLES, Cable, Instrument};
use crate::pump::{Pump, acknowledging, answers, drive, exercise, plain, styled};
use crate::{assert_fails, assert_unknown, start};

fn echoing(cable: Cable) -> Instrument {
    styled(cable, |line, answer| {
        [Some(line), answer]
            .iter()
            .flatten()
            .map(|text| format!("{text}\r\n"))
            .collect()
    })
}

fn prompting(cable: Cable) -> Instrument {
    styled(cable, |_, answer| {
        format!("{}\r\n> ", answer.unwrap_or_default())
    })
}

#[test]
fn acknowledgements_are_consumed_and_checked() {
    for instrument in CABLES.map(acknowledging) {
        let pump = drive(&instrument, json!({"ack": "OK"}));
        exercise(&pump);
        instrument.once("RAT 1", "KO\r\n");
        assert_unknown(
            pump.control().unwrap().write(Pump::RATE, 1.0).run(),
            "heard \"KO\"",
        );
    }
}

#[test]
fn an_undeclared_acknowledgement_says_to_declare_it() {
    let instrument = acknowledging(Cable::Tcp);
    let pump = drive(&instrument, json!({}));
    assert_unknown(
        pump.control().unwrap().write(Pump::RATE, 1.0).run(),
        "declare the link's `ack`",
    );
    assert_eq!(pump.read(Pump::TAG).unwrap(), "acid");
}

#[test]
fn echoes_are_consumed_and_checked() {
    for instrument in CABLES.map(echoing) {
        let pump = drive(&instrument, json!({"echo": true}));
        exercise(&pump);
        instrument.once("TAG?", "TAG!\r\nacid\r\n");
        assert_fails(pump.read(Pump::TAG), "expected the instrument's echo");
        instrument.once("RAT 1", "RAT 7\r\n");
        assert_unknown(
            pump.control().unwrap().write(Pump::RATE, 1.0).run(),
            "heard \"RAT 7\"",
        );
        assert_eq!(pump.read(Pump::TAG).unwrap(), "acid");
    }
}

#[test]
fn echoes_need_no_sync() {
    let instrument = echoing(Cable::Serial);
    exercise(&start(&instrument.address, json!({"echo": true})));
}

#[test]
fn an_undeclared_echo_says_to_declare_it() {
    let instrument = echoing(Cable::Tcp);
    let pump = drive(&instrument, json!({"timeout": 0.5}));
    assert_fails(pump.read(Pump::TAG), "`echo`");
}

#[test]
fn prompts_are_consumed_and_checked() {
    for instrument in CABLES.map(prompting) {
        let pump = drive(&instrument, json!({"prompt": "> "}));
        exercise(&pump);
        instrument.once("TAG?", "pH > 7\r\n> ");
        assert_eq!(pump.read(Pump::TAG).unwrap(), "pH > 7");
        instrument.once("RAT 1", "what?\r\n> ");
        assert_unknown(
            pump.control().unwrap().write(Pump::RATE, 1.0).run(),
            "what?",
        );
    }
}

#[test]
fn a_terminal_both_echoes_and_prompts() {
    let instrument = styled(Cable::Serial, |line, answer| match answer {
        Some(answer) => format!("{line}\r\n{answer}\r\n$"),
        None => format!("{line}\r\n$"),
    });
    exercise(&drive(&instrument, json!({"echo": true, "prompt": "$"})));
}

#[test]
fn replies_can_end_differently_from_commands() {
    let instrument = styled(Cable::Tcp, |_, answer| {
        answer.map(|text| format!("{text}\x03")).unwrap_or_default()
    });
    exercise(&drive(
        &instrument,
        json!({"eol": "\\n", "reply_eol": "\\x03"}),
    ));
}

#[test]
fn fixed_length_replies_are_read_by_length_after_stray_bytes_at_power_up() {
    let instrument = styled(Cable::Serial, |_, answer| {
        answer.map(|text| format!("{text:4}")).unwrap_or_default()
    });
    instrument.say(b"\xff\x00\xfe");
    exercise(&start(&instrument.address, json!({"reply_length": 4})));
}

#[test]
fn the_drain_at_open_ends_though_the_instrument_keeps_talking() {
    let instrument = plain(Cable::Serial);
    let pump = drive(&instrument, json!({"sync_reply": "V1"}));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while instrument.heard().is_empty() {
                instrument.say(b"0.1\r\n");
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        pump.estop("test").unwrap();
    });
    assert_eq!(pump.read(Pump::VOLUME).unwrap(), 12.5);
}

#[test]
fn a_reply_that_never_ends_is_cut_off() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(&instrument, json!({"max_reply": 1000}));
    instrument.once("TAG?", "x".repeat(100_000));
    assert_fails(pump.read(Pump::TAG), "has not ended after 1000 bytes");
    assert_eq!(pump.read(Pump::TAG).unwrap(), "acid");
}

#[test]
fn a_reply_in_latin_1_is_read() {
    let instrument = plain(Cable::Serial);
    instrument.once("TAG?", b"25 \xb0C\r\n");
    assert_eq!(
        drive(&instrument, json!({})).read(Pump::TAG).unwrap(),
        "25 °C"
    );
}

#[test]
fn paced_frames_keep_their_distance() {
    let (mut answer, (heard_at, times)) = (answers(), mpsc::channel());
    let instrument = Instrument::new(Cable::Tcp, move |line| {
        heard_at.send(Instant::now()).unwrap();
        answer(line)
            .map(|text| format!("{text}\n"))
            .unwrap_or_default()
    });
    let pump = start::<Pump>(&instrument.address, json!({"pace": 0.1}));
    let before = Instant::now();
    pump.read(Pump::VOLUME).unwrap();
    pump.estop("test").unwrap();
    assert_eq!(instrument.heard(), ["VOL?", "STP", "IDL?"]);
    // A busy machine can only make it later.
    assert!(times.try_iter().last().unwrap() - before >= Duration::from_millis(200));
}
