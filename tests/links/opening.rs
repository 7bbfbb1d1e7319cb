//! Finding the instrument, and saying what to check when it is not there.

use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};

use mhp::{Device, DeviceState};
use rustix::termios::{ControlModes, InputModes};
use serde_json::json;

use crate::instrument::{Cable, Instrument};
use crate::pump::{Pump, drive, exercise, plain};
use crate::{Running, assert_fails, assert_refused, start, try_start};

#[track_caller]
fn assert_unreachable(pump: &Running<Pump>, words: &str) {
    assert_fails(pump.read(Pump::VOLUME), words);
    assert_refused(pump.control().unwrap().write(Pump::RATE, 1.0).run(), words);
    assert_eq!(pump.state(), DeviceState::Idle);
}

/// A loopback port that is ours, and refuses connections for as long as the socket lives.
fn closed_port() -> (OwnedFd, String) {
    use rustix::net::{AddressFamily, SocketType, bind, socket};
    let socket = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    bind(
        &socket,
        &"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap(),
    )
    .unwrap();
    let place = TcpListener::from(socket.as_fd().try_clone_to_owned().unwrap()).local_addr();
    (socket, format!("tcp://{}", place.unwrap()))
}

#[test]
fn a_line_with_no_address_starts_and_says_to_pass_one() {
    let pump = try_start(Device::builder(Pump::default()), json!({})).unwrap();
    pump.control()
        .unwrap()
        .write(Pump::RATE, 1.0)
        .dry_run()
        .unwrap();
    assert_unreachable(&pump, "pass --link");
}

#[test]
fn a_refused_connection_says_what_to_check_and_latches_nothing() {
    let (_socket, address) = closed_port();
    let pump = start(&address, json!({}));
    assert_unreachable(&pump, "check the port number");
    assert_fails(pump.estop("test"), "cannot connect");
}

#[test]
fn a_connect_that_hangs_is_given_up_and_holds_no_stop_for_ever() {
    let (socket, address) = closed_port();
    rustix::net::listen(&socket, 0).unwrap();
    let place = address.strip_prefix("tcp://").unwrap().parse().unwrap();
    let connect = || TcpStream::connect_timeout(&place, std::time::Duration::from_millis(100)).ok();
    let _backlog: Vec<_> = std::iter::from_fn(connect).take(16).collect();
    let pump = start(&address, json!({"timeout": 0.05}));
    assert_unreachable(&pump, "power, network cable and address");
    assert_fails(pump.estop("test"), "cannot connect");
}

#[test]
fn a_missing_serial_port_says_what_to_check_and_latches_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ttyUSB0");
    let pump = start(&format!("serial:{}", path.display()), json!({}));
    assert_unreachable(&pump, "check the cable and the port's name");
    std::fs::write(&path, "").unwrap();
    assert_unreachable(&pump, "check that it is a serial port");
}

#[test]
fn a_serial_port_has_one_user_whose_settings_stay() {
    let instrument = plain(Cable::Serial);
    let first = drive(&instrument, json!({"baud": 19200}));
    first.read(Pump::VOLUME).unwrap();
    let second = drive(&instrument, json!({"baud": 4800}));
    assert_unreachable(&second, "close the other program");
    assert_eq!(instrument.terminal_settings().output_speed(), 19200);
    exercise(&first);
}

#[test]
fn the_address_overrides_the_packages_serial_settings() {
    let instrument = plain(Cable::Serial);
    let address = format!("{}?baud=38400&flow=xonxoff", instrument.address);
    let block = json!({"port": "/nowhere", "baud": 4800, "stop_bits": 2});
    let pump = start::<Pump>(&address, block);
    pump.read(Pump::VOLUME).unwrap();
    let settings = instrument.terminal_settings();
    assert_eq!(settings.output_speed(), 38400);
    assert!(settings.control_modes.contains(ControlModes::CSTOPB));
    assert!(settings.input_modes.contains(InputModes::IXON));
}

#[test]
fn a_port_checks_its_input_and_a_pseudo_terminal_takes_any_framing() {
    let instrument = plain(Cable::Serial);
    let pump = drive(
        &instrument,
        json!({"bits": 7, "parity": "even", "flow": "rtscts"}),
    );
    exercise(&pump);
    let settings = instrument.terminal_settings();
    let wires = ControlModes::CRTSCTS | ControlModes::CLOCAL | ControlModes::CREAD;
    assert!(settings.control_modes.contains(wires));
    let checks = InputModes::INPCK | InputModes::IGNPAR | InputModes::IXON;
    assert_eq!(settings.input_modes & checks, InputModes::INPCK);
    instrument.once("VOL?", "1\x005\r\n");
    assert_fails(pump.read(Pump::VOLUME), "expected a number");
}

#[test]
fn an_instrument_that_says_xoff_gets_no_command_until_xon() {
    let instrument = plain(Cable::Serial);
    let pump = drive(
        &instrument,
        json!({"flow": "xonxoff", "write_timeout": 0.05}),
    );
    instrument.once("VOL?", "\x137\r\n");
    assert_eq!(pump.read(Pump::VOLUME).unwrap(), 7.0);
    assert_fails(pump.read(Pump::VOLUME), "did not take a frame");
    assert_eq!(instrument.times_heard("VOL?"), 1);
    instrument.say(b"\x11");
    exercise(&pump);
}

#[test]
fn a_packages_port_serves_as_the_address() {
    let (serial, tcp) = (plain(Cable::Serial), plain(Cable::Tcp));
    let number: u16 = tcp.address.rsplit(':').next().unwrap().parse().unwrap();
    let path = serial.address.strip_prefix("serial:").unwrap();
    for block in [
        json!({"port": path, "enq": "\\x05", "parse": {}}),
        json!({"host": "localhost", "port": number}),
    ] {
        exercise(&try_start(Device::builder(Pump::default()), block).unwrap());
    }
}

#[test]
fn a_mistaken_setting_fails_the_start_and_names_the_fix() {
    let here = "tcp://127.0.0.1:1";
    for (address, block, words) in [
        ("127.0.0.1:1", json!({}), "write tcp://HOST:PORT or serial:"),
        ("tcp://127.0.0.1", json!({}), "write tcp://HOST:PORT"),
        ("serial:port?buad=9600", json!({}), "did you mean `baud`"),
        ("serial:port?baud=fast", json!({}), "the link's `baud`"),
        ("serial:port?parity=mark", json!({}), "`even`"),
        ("serial:port?bits=9", json!({}), "from 5 to 8"),
        (here, json!({"stopbits": 2}), "did you mean `stop_bits`"),
        (here, json!({"timeout": 0}), "`timeout` is 0"),
        (here, json!({"nak": ""}), "`nak` is empty"),
        (here, json!({"eol": ""}), "`reply_length`"),
        (here, json!({"prompt": ">", "reply_length": 4}), "keep one"),
        (here, json!({"sync_reply": "V1"}), "give `sync`"),
    ] {
        let builder = Device::builder(Pump::default()).address(address);
        assert_fails(try_start(builder, block).map(drop), words);
    }
}

#[test]
fn a_silent_instrument_gets_no_command() {
    let instrument = Instrument::new(Cable::Serial, |_| "");
    assert_unreachable(
        &drive(&instrument, json!({"timeout": 0.02})),
        "check its power",
    );
    assert_eq!(instrument.times_heard("RAT 1"), 0);
}

#[test]
fn a_late_greeting_is_not_taken_for_the_instruments_identity() {
    let instrument = plain(Cable::Serial);
    instrument.once("VER?", "Booting\r\nReady\r\nV1.0\r\n");
    exercise(&drive(&instrument, json!({})));
}

#[test]
fn a_connection_dropped_while_idle_is_reopened_before_a_command() {
    let instrument = plain(Cable::Tcp);
    let pump = drive(&instrument, json!({}));
    pump.read(Pump::VOLUME).unwrap();
    instrument.hang_up();
    pump.control()
        .unwrap()
        .write(Pump::RATE, 1.0)
        .run()
        .unwrap();
    assert_eq!(instrument.times_heard("RAT 1"), 1);
}
