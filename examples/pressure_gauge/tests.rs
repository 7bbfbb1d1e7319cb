#[path = "../common/mod.rs"]
mod common;

use std::io::{Read, Write};
use std::net::TcpListener;

use mhp::link::Simulator;
use mhp::testing::{Transcript, conformance};
use mhp::{DeviceState, RunError};

use super::{ENQ, Gauge, device};

const ACK: &str = "\x06";

/// A controller that expects these mnemonics, after the driver's `sync`, and gives this data.
fn transcript(exchanges: &[(&str, &str)]) -> Transcript {
    let script = Transcript::new();
    for (mnemonic, data) in [("PNR", "010200")].iter().chain(exchanges) {
        script.query(mnemonic, ACK).query(ENQ, data);
    }
    script
}

fn simulator() -> Simulator {
    let (mut heads, mut data) = (["1", "1"].map(String::from), String::new());
    Simulator::new(move |line| {
        let mut words = line.split(',');
        data = match words.next()? {
            ENQ => return Some(data.clone()),
            "SEN" => {
                let changes = heads
                    .iter_mut()
                    .zip(words)
                    .filter(|(_, state)| *state != "0");
                changes.for_each(|(head, state)| *head = state.into());
                heads.join(",")
            }
            "PNR" => "010200".into(),
            "PR1" | "PR2" | "PRX" => "0,1.5000E-03".into(),
            "TID" | "AYT" | "ERR" | "DGS" => "text".into(),
            "UNI" => "0".into(),
            _ => return Some("\x15".into()),
        };
        Some(ACK.into())
    })
}

#[test]
fn only_a_measurement_in_mbar_is_a_pressure() -> anyhow::Result<()> {
    let controller = transcript(&[
        ("UNI", "4"),
        ("PR1", "0,1.5000E-03"),
        ("UNI", "0"),
        ("PR2", "5,2.0000E-02"),
        ("UNI", "1"),
    ]);
    let gauge = device().link(controller.clone()).start()?;
    assert_eq!(gauge.read(Gauge::PRESSURE[0])?, Some(0.0015));
    assert_eq!(gauge.read(Gauge::PRESSURE[1])?, None);
    assert!(
        gauge
            .read(Gauge::PRESSURE[0])
            .unwrap_err()
            .to_string()
            .contains("another unit")
    );
    controller.finish();
    Ok(())
}

#[test]
fn switching_one_head_leaves_the_other_and_a_nak_latches_nothing() -> anyhow::Result<()> {
    let controller = transcript(&[("SEN,0,2", "1,2")]).query("SEN,1,0", "\x15");
    let gauge = device().link(controller.clone()).start()?;
    let control = gauge
        .control()?
        .write(Gauge::SENSOR_ON[1], true)
        .approve(|_| true)?
        .run()?;
    let refused = control
        .write(Gauge::SENSOR_ON[0], false)
        .approve(|_| true)?
        .run();
    assert!(matches!(refused, Err(RunError::Refused { .. })));
    assert_eq!(gauge.status()?.state, DeviceState::Idle);
    controller.finish();
    Ok(())
}

#[test]
fn enq_goes_out_with_no_terminator() -> anyhow::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = format!("tcp://{}", listener.local_addr()?);
    let controller = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept()?;
        let (mut heard, mut byte) = (String::new(), [0]);
        while socket.read(&mut byte)? == 1 {
            heard.push(byte[0].into());
            match byte[0] {
                b'\n' => socket.write_all(b"\x06\r\n")?,
                0x05 if heard.contains("UNI") => socket.write_all(b"4\r\n")?,
                0x05 => socket.write_all(b"010200\r\n")?,
                _ => {}
            }
        }
        std::io::Result::Ok(heard)
    });
    let gauge = device().address(address).simulated().start()?;
    assert_eq!(gauge.read(Gauge::UNIT_CODE)?, 4);
    drop(gauge);
    assert!(
        controller
            .join()
            .unwrap()?
            .ends_with("PNR\r\n\x05UNI\r\n\x05")
    );
    Ok(())
}

#[test]
fn it_conforms() {
    conformance(|| device().link(simulator()));
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn it_binds_the_pfeiffer_package() {
    let package = common::shared("corpus/pfeiffer-tpg-gauge");
    conformance(|| device().package_at(&package).link(simulator()));
}
