//! A dialect that changes every frame: `$text*checksum`.

use std::borrow::Cow;

use mhp::link::Dialect;
use mhp::{Device, DeviceState, Fault, Line, Setting, Signal};
use serde_json::json;

use crate::instrument::{CABLES, Cable, Instrument};
use crate::{Running, assert_fails, assert_refused, assert_unknown, start};

struct Summed;

fn summed(text: &str) -> String {
    format!(
        "${text}*{:02X}",
        text.bytes().fold(0, |sum, byte| sum ^ byte)
    )
}

impl Dialect for Summed {
    fn encode(text: &str) -> Cow<'_, str> {
        summed(text).into()
    }

    fn decode(frame: String) -> Result<String, Fault> {
        let text = frame.get(1..frame.len().saturating_sub(3));
        let text = text.filter(|text| summed(text) == frame);
        // A garbled frame is no refusal, whatever the dialect calls it.
        (text.map(str::to_owned)).ok_or_else(|| Fault::rejected("a wrong checksum"))
    }
}

#[derive(Device, Default)]
#[device(class = "valve", link = Line<Summed>, sync = "VER?", sync_reply = "VALVE")]
#[device(link_config(ack = "OK", nak = "NO"), estop = "HALT", stopped = (query = "IDLE?"))]
struct Valve {
    #[signal(query = "TAG?")]
    tag: Signal<String>,
    #[signal(query = "VER?", timeout_s = 0.02)]
    hasty_version: Signal<String>,
    #[setting(command = "GO {}")]
    port: Setting<u8>,
}

fn bench(cable: Cable, echo: bool) -> (Instrument, Running<Valve>) {
    let instrument = Instrument::new(cable, move |line| {
        let reply = match Summed::decode(line.into()).as_deref() {
            Ok("VER?") => "VALVE 2",
            Ok("TAG?") => "acid",
            Ok("IDLE?") => "1",
            Ok("GO 3" | "HALT") => "OK",
            _ => "NO",
        };
        let echoed = echo.then(|| format!("{line}\r\n"));
        format!("{}{}\r\n", echoed.unwrap_or_default(), summed(reply))
    });
    let valve = start(&instrument.address, json!({"echo": echo}));
    (instrument, valve)
}

#[test]
fn every_frame_is_encoded_the_stop_too() {
    for (cable, echo) in CABLES.into_iter().zip([true, false]) {
        let (instrument, valve) = bench(cable, echo);
        assert_eq!(valve.read(Valve::TAG).unwrap(), "acid");
        let control = valve.control().unwrap().write(Valve::PORT, 3).run();
        assert_refused(control.unwrap().write(Valve::PORT, 9).run(), "refused");
        assert!(valve.estop("test").unwrap().report().stopped);
        let sent = ["VER?", "TAG?", "GO 3", "GO 9", "HALT", "IDLE?"];
        assert_eq!(instrument.heard(), sent.map(summed));
    }
}

#[test]
fn a_late_encoded_answer_to_sync_shifts_nothing() {
    let (instrument, valve) = bench(Cable::Tcp, false);
    valve.read(Valve::TAG).unwrap();
    instrument.stall_at(&summed("VER?"));
    instrument.resume_at(&summed("VER?"));
    assert_fails(valve.read(Valve::HASTY_VERSION), "no reply");
    assert_eq!(valve.read(Valve::TAG).unwrap(), "acid");
}

#[test]
fn a_garbled_reply_fails_a_read_and_leaves_a_write_unknown() {
    let (instrument, valve) = bench(Cable::Tcp, false);
    instrument.once(&summed("TAG?"), "$acid*00\r\n");
    assert_fails(valve.read(Valve::TAG), "a wrong checksum");
    assert_eq!(valve.read(Valve::TAG).unwrap(), "acid");

    instrument.once(&summed("GO 3"), "$NO*00\r\n");
    let write = valve.control().unwrap().write(Valve::PORT, 3).run();
    drop(assert_unknown(write, "a wrong checksum"));
    assert_eq!(valve.state(), DeviceState::Fault);
    assert_eq!(instrument.times_heard(&summed("GO 3")), 1);
}
