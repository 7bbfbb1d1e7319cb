#[path = "../common/mod.rs"]
mod common;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use mhp::client::Builder;
use mhp::testing::conformance;
use mhp::{DeviceState, RunError};

use super::{Chamber, device};

/// Writes 25.0 to register 100, and reads it.
const WRITE: &[u8] = &[16, 0, 100, 0, 2, 4, 0x41, 0xc8, 0, 0];
const READ_BACK: &[u8] = &[3, 0, 100, 0, 2];

type Heard = Arc<Mutex<Vec<Vec<u8>>>>;

/// Serves Modbus TCP on loopback. `respond` maps a request to its reply, or to hanging up.
fn serve(respond: impl Fn(&[u8]) -> Option<Vec<u8>> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    let converse = move |mut socket: TcpStream| -> io::Result<()> {
        loop {
            let mut header = [0; 7];
            socket.read_exact(&mut header)?;
            let mut request = vec![0; usize::from(header[5]) - 1];
            socket.read_exact(&mut request)?;
            let Some(reply) = respond(&request) else {
                return Ok(());
            };
            header[5] = reply.len() as u8 + 1;
            socket.write_all(&[&header[..], &reply].concat())?;
        }
    };
    // One connection is all that a trial makes, and the thread ends with it.
    thread::spawn(move || converse(listener.accept()?.0));
    address
}

/// The driver over a chamber that gives these replies in turn, and then hangs up.
fn transcript(replies: &'static [&'static [u8]]) -> (Builder<Chamber>, Heard) {
    let heard = Heard::default();
    let log = heard.clone();
    let address = serve(move |request| {
        let mut log = log.lock().unwrap();
        log.push(request.to_vec());
        replies.get(log.len() - 1).map(|reply| reply.to_vec())
    });
    (device().address(address).simulated(), heard)
}

fn simulated(driver: Builder<Chamber>) -> Builder<Chamber> {
    let registers = Mutex::new(HashMap::new());
    let address = serve(move |request| {
        let (mut registers, place) = (registers.lock().unwrap(), [request[1], request[2]]);
        Some(match request[0] {
            function @ (1 | 2) => vec![function, 1, 1],
            16 => {
                registers.insert(place, request[6..].to_vec());
                request[..5].to_vec()
            }
            function => [
                &[function, 4],
                &registers.entry(place).or_insert(vec![0; 4])[..],
            ]
            .concat(),
        })
    });
    driver.address(address).simulated()
}

#[test]
fn a_setpoint_is_written_as_two_words_and_read_back() -> anyhow::Result<()> {
    let (chamber, heard) = transcript(&[&[16, 0, 100, 0, 2], &[3, 4, 0x41, 0xc8, 0, 0]]);
    let write = chamber
        .start()?
        .control()?
        .write(Chamber::TEMPERATURE_SETPOINT, 25.0);
    write.approve(|_| true)?.run()?;
    assert_eq!(*heard.lock().unwrap(), [WRITE, READ_BACK]);
    Ok(())
}

#[test]
fn only_a_definite_no_leaves_the_chamber_unlatched() -> anyhow::Result<()> {
    const ILLEGAL_VALUE: &[&[u8]] = &[&[0x90, 3]];
    const GATEWAY_TIMEOUT: &[&[u8]] = &[&[0x90, 11]];
    for (replies, is_refusal) in [
        (ILLEGAL_VALUE, true),
        (GATEWAY_TIMEOUT, false),
        (&[], false),
    ] {
        let (chamber, heard) = transcript(replies);
        let chamber = chamber.start()?;
        let write = chamber
            .control()?
            .write(Chamber::TEMPERATURE_SETPOINT, 25.0);
        let failure = write.approve(|_| true)?.run().unwrap_err();
        assert_eq!(matches!(failure, RunError::Refused { .. }), is_refusal);
        assert_eq!(chamber.status()?.state == DeviceState::Idle, is_refusal);
        assert_eq!(*heard.lock().unwrap(), [WRITE]);
    }
    Ok(())
}

#[test]
fn it_conforms() {
    conformance(|| simulated(device()));
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn it_binds_the_binder_package() {
    let package = common::shared("corpus/binder-stability-chamber");
    conformance(|| simulated(device().package_at(&package)));
}
