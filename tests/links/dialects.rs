//! A handshake of the driver's own: mnemonic, ACK, ENQ, data.

use mhp::link::{Dialect, Wire};
use mhp::{Device, Fault, Line, Setting, Signal};
use serde_json::json;

use crate::instrument::{Cable, Instrument};
use crate::{Running, assert_fails, assert_refused, start};

struct Enquiry;

impl Dialect for Enquiry {
    fn query(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        Self::command(wire, text)?;
        wire.send("\x05")?;
        wire.receive()
    }
}

#[derive(Device, Default)]
#[device(class = "gauge", link = Line<Enquiry>, sync = "AYT", link_config(ack = "\x06", nak = "\x15"))]
#[device(estop = "SEN,1", stopped = (query = "SEN", reply = "1"))]
struct Gauge {
    #[signal(query = "PR1")]
    pressure: Signal<f64>,
    #[signal(query = "TMP", timeout_s = 0.02)]
    hasty_temperature: Signal<f64>,
    #[setting(max = 9, command = "FIL,{}")]
    filter: Setting<u8>,
}

fn bench() -> (Instrument, Running<Gauge>) {
    let mut selected = "";
    let instrument = Instrument::new(Cable::Serial, move |line| {
        selected = match line {
            "\x05" => return format!("{selected}\r\n"),
            "FIL,9" => return "\x15\r\n".into(),
            "AYT" => "TPG362",
            "PR1" => "1.5E-03",
            "TMP" => "21",
            _ => "1",
        };
        "\x06\r\n".into()
    });
    let gauge = start(&instrument.address, json!({}));
    (instrument, gauge)
}

#[test]
fn a_handshake_reads_writes_and_is_refused() {
    let (_instrument, gauge) = bench();
    assert_eq!(gauge.read(Gauge::PRESSURE).unwrap(), 0.0015);
    let control = gauge
        .control()
        .unwrap()
        .write(Gauge::FILTER, 2)
        .run()
        .unwrap();
    assert_refused(control.write(Gauge::FILTER, 9).run(), "refused");
    gauge.estop("test").unwrap().observe().unwrap();
}

#[test]
fn a_handshake_can_begin_with_the_stop() {
    let (_instrument, gauge) = bench();
    assert!(gauge.estop("test").unwrap().report().stopped);
    assert_eq!(gauge.read(Gauge::PRESSURE).unwrap(), 0.0015);
}

#[test]
fn a_handshake_gets_back_in_step() {
    let (instrument, gauge) = bench();
    instrument.stall_at("TMP");
    instrument.resume_at("AYT");
    assert_fails(gauge.read(Gauge::HASTY_TEMPERATURE), "no reply");
    assert_eq!(gauge.read(Gauge::PRESSURE).unwrap(), 0.0015);
}

#[test]
fn a_stop_inside_a_handshake_spoils_the_query_rather_than_answer_it() {
    let (instrument, gauge) = bench();
    instrument.stall_at("PR1");
    instrument.resume_at("SEN,1");
    std::thread::scope(|scope| {
        let query = scope.spawn(|| gauge.read(Gauge::PRESSURE));
        instrument.wait_for("PR1");
        let stop = gauge.estop("test").unwrap();
        assert_fails(query.join().unwrap(), "a stop cut into");
        stop.observe().unwrap();
    });
}
