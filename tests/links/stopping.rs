//! The stop goes out whatever the line is doing, and is proved only by a fresh answer.

use std::net::TcpListener;
use std::thread;

use mhp::client::Issued;
use mhp::request::Gives;
use mhp::{Control, Device, DeviceState, Pending};
use serde_json::json;

use crate::instrument::{CABLES, Cable, Instrument};
use crate::pump::{Pump, acknowledging, drive, plain};
use crate::{assert_fails, assert_refused, assert_unknown, start};

fn run(pump: &Device<Pump>) {
    pump.control().unwrap().invoke(Pump::RUN, ()).run().unwrap();
}

/// A run that the instrument has heard, and has not answered.
fn stalled_run(
    pump: &Device<Pump>,
    instrument: &Instrument,
) -> Pending<Control<Pump>, Issued<Pump, Gives<()>>> {
    instrument.stall_at("RUN");
    let running = pump.control().unwrap().invoke(Pump::RUN, ()).issue();
    instrument.wait_for("RUN");
    running.unwrap()
}

#[test]
fn a_stop_cuts_into_a_query_and_each_gets_its_own_reply() {
    for instrument in CABLES.map(acknowledging) {
        let pump = drive(&instrument, json!({"ack": "OK"}));
        instrument.stall_at("VOL?");
        instrument.resume_at("STP");
        thread::scope(|scope| {
            let query = scope.spawn(|| pump.read(Pump::VOLUME));
            instrument.wait_for("VOL?");
            let stop = pump.estop("test").unwrap();
            assert_eq!(query.join().unwrap().unwrap(), 12.5);
            stop.observe().unwrap();
        });
    }
}

#[test]
fn a_stop_that_passes_a_command_is_sent_again_behind_it() {
    let instrument = acknowledging(Cable::Tcp);
    let pump = drive(&instrument, json!({"ack": "OK"}));
    let running = stalled_run(&pump, &instrument);
    let stop = pump.estop("test").unwrap();
    assert_fails(stop.observe(), "in flight");
    instrument.resume();
    running.wait().unwrap_err();
    while stop.observe().is_err() {
        thread::yield_now();
    }
    assert_eq!(instrument.times_heard("STP"), 2);
}

#[test]
fn a_late_idle_proves_no_stop() {
    for instrument in CABLES.map(plain) {
        let pump = drive(&instrument, json!({}));
        instrument.stall_at("IDL?");
        instrument.resume_at("VER?");
        assert_fails(pump.read(Pump::HASTY_IDLE), "no reply");
        run(&pump);
        // The motor ignores the stop.
        instrument.once("STP", "");
        assert_fails(
            pump.estop("test").unwrap().observe(),
            "does not read as stopped",
        );
    }
}

#[test]
fn without_sync_a_late_idle_on_a_serial_port_proves_no_stop() {
    let instrument = plain(Cable::Serial);
    let pump = start::<Pump>(&instrument.address, json!({}));
    instrument.stall_at("IDL?");
    instrument.resume_at("STP");
    assert_fails(pump.read(Pump::HASTY_IDLE), "no reply");
    run(&pump);
    instrument.once("STP", "");
    let stop = pump.estop("test").unwrap();
    assert!(!stop.report().stopped);
    assert_fails(stop.observe(), "a late reply could pass");
}

#[test]
fn an_undeclared_reply_to_the_stop_is_no_observation() {
    // It never stops, and says "1" to the stop only when the next frame comes.
    let mut late = "";
    let instrument = Instrument::new(Cable::Tcp, move |line| match line {
        "STP" => {
            late = "1\r\n";
            String::new()
        }
        "VER?" => format!("{}V1.0\r\n", std::mem::take(&mut late)),
        _ => format!("{}0\r\n", std::mem::take(&mut late)),
    });
    let pump = drive(&instrument, json!({}));
    pump.read(Pump::VOLUME).unwrap();
    assert!(!pump.estop("test").unwrap().report().stopped);
}

#[test]
fn a_command_lost_with_its_connection_forbids_a_proof() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(&instrument, json!({}));
    // It sits in the instrument's buffer, so the pump still reads as idle.
    instrument.once("RUN", "");
    let running = stalled_run(&pump, &instrument);
    instrument.hang_up();
    let control = assert_unknown(running.wait(), "connection");
    instrument.wait_for("STP");
    assert_fails(pump.estop("test").unwrap().observe(), "may yet run");
    assert_refused(control.reset().run(), "a person must check");
    let reset = pump.control().unwrap().reset().approve(|_| true).unwrap();
    reset.run().unwrap();
    assert_eq!(
        (pump.state(), instrument.times_heard("RUN")),
        (DeviceState::Idle, 1)
    );
}

#[test]
fn a_stop_reaches_an_instrument_that_dropped_an_idle_connection() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(&instrument, json!({}));
    run(&pump);
    instrument.hang_up();
    pump.estop("test").unwrap().observe().unwrap();
}

#[test]
fn a_write_that_is_never_taken_gives_way_to_the_stop() {
    // The system accepts for it, and nothing ever reads.
    let deaf = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}?write_timeout=0.05", deaf.local_addr().unwrap());
    let pump = start::<Pump>(&address, json!({}));
    let mut control = pump.control().unwrap();
    let stuck = loop {
        match control.write(Pump::LABEL, "x".repeat(500_000)).run() {
            Ok(back) => control = back,
            stuck => break stuck,
        }
    };
    assert_unknown(stuck, "did not take a frame");
    let _clogged = deaf.accept().unwrap();
    let mut stop = [0; 5];
    std::io::Read::read_exact(&mut deaf.accept().unwrap().0, &mut stop).unwrap();
    assert_eq!(&stop, b"STP\r\n");
}
