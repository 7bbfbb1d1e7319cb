//! Templates, reply patterns, numbers, blocks and addresses.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use mhp::client::Untyped;
use mhp::driver::{ActionSpec, Bindings, Commands, Query, SignalSpec};
use mhp::link::Simulator;
use mhp::{Device, Driver, Fault, Line, Package, Reader, Schema, Signal};
use mhp_fixtures::pump::Pump;
use serde_json::json;

use crate::mutate::{fuzz, fuzz_text};

#[derive(Schema)]
#[allow(dead_code, reason = "only its shape is used")]
struct Move {
    #[schema(unit = "mm")]
    to: f64,
    axis: String,
}

/// A driver with whichever pattern and template it is given.
struct Stage {
    pattern: String,
    template: String,
}

impl Driver for Stage {
    type Link = Line;

    fn bindings(&self) -> Bindings<Self> {
        let mut bindings = Bindings::new("stage");
        let place = SignalSpec::new("place", Move::shape());
        bindings.query_signal(place, Query::new("POS?").reply(&self.pattern));
        let go = ActionSpec::new("go", Move::shape(), <()>::shape());
        bindings.command_action(go, Commands::new([&self.template]));
        bindings
    }
}

/// The device, and the lines that its instrument has heard.
type Rig = (Device<Untyped>, Arc<Mutex<Vec<String>>>);

fn answering(driver: impl Driver<Link = Line>, reply: &str) -> Option<Rig> {
    let (heard, reply) = (Arc::<Mutex<Vec<_>>>::default(), reply.to_owned());
    let own = heard.clone();
    let instrument = Simulator::new(move |line| {
        own.lock().unwrap().push(line.to_owned());
        line.ends_with('?').then(|| reply.clone())
    });
    let device = Device::builder(driver).link(instrument).start().ok()?;
    Some((device.untyped(), heard))
}

fn stage(pattern: &str, template: &str, reply: &str) -> Option<Rig> {
    let (pattern, template) = (pattern.into(), template.into());
    answering(Stage { pattern, template }, reply)
}

#[test]
fn patterns_and_their_replies() {
    let samples = [
        "{axis}={to}@X=1.5",
        "POS {to},{_},{axis} {..}@POS -2e1 mm,7,\"Y\" OK",
        "{{{to}}} {axis};@{4} Z;",
    ];
    fuzz_text(&samples, |sample| {
        let (pattern, reply) = sample.split_once('@').unwrap_or((sample, ""));
        let rig = stage(pattern, "GO {axis} {to}", reply);
        let place = rig.and_then(|(device, _)| device.read_named("place").ok());
        if let Some(place) = &place {
            assert!(place["to"].is_number() && reply.contains(|it: char| it.is_ascii_digit()));
            assert!(reply.contains(place["axis"].as_str().unwrap()));
        }
        place.is_some()
    });
}

#[test]
fn templates_and_their_values() {
    let samples = ["GO {axis} {to}@X", "{{M}}{to:.2f},{axis}!@left hand"];
    fuzz_text(&samples, |sample| {
        let (template, axis) = sample.split_once('@').unwrap_or((sample, ""));
        let Some((device, heard)) = stage("{axis}={to}", template, "") else {
            return false;
        };
        let params = json!({"to": 17, "axis": axis});
        let is_done = (device.control().unwrap().invoke_named("go", params).run()).is_ok();
        match &heard.lock().unwrap()[..] {
            [line] => {
                assert!(line.contains(axis) && line.contains("17"), "{line}");
                assert!(!line.contains(|it: char| it == ';' || it.is_control()));
            }
            lines => assert!(lines.is_empty() && !is_done),
        }
        is_done
    });
}

#[derive(Device, Default)]
#[device(class = "meter", link = Line)]
struct Meter {
    #[signal(unit = "A", query = "CURR?")]
    current: Signal<f64>,
    #[signal(query = "COUN?")]
    count: Signal<i64>,
    #[signal(query = "LIST?")]
    list: Signal<Vec<f32>>,
    #[signal(read = Self::trace, max_len = 100)]
    trace: Signal<Vec<u8>>,
}

impl Meter {
    fn trace(&self, line: &Reader<Line>) -> Result<Vec<u8>, Fault> {
        line.query_block("DATA?", 100)
    }
}

#[test]
fn numbers() {
    let samples = [
        "+4.0000E+03",
        "1e-4A",
        "-17",
        " 0.5 A",
        "9007199254740993",
        "1,2.5,-3e2",
    ];
    fuzz_text(&samples, |reply| {
        let (meter, _) = answering(Meter::default(), reply).unwrap();
        let [current, count, list] =
            ["current", "count", "list"].map(|it| meter.read_named(it).ok());
        let digits = reply.trim().trim_end_matches('A').trim_end();
        if let Some(current) = &current {
            assert_eq!(current.as_f64(), digits.parse().ok());
            assert!(current.as_f64().unwrap().abs() < 9e37);
        }
        if let Some(count) = &count {
            assert_eq!(count.as_f64(), digits.parse().ok());
            assert!(
                digits
                    .parse::<i128>()
                    .ok()
                    .is_none_or(|it| count.as_i64().map(i128::from) == Some(it))
            );
        }
        if let Some(items) = list.as_ref().and_then(|it| it.as_array()) {
            assert!(digits.is_empty() || items.len() == reply.split(',').count());
        }
        current.or(count).or(list).is_some()
    });
}

/// Over a socket, where a block is cut out of a stream by its length.
#[test]
fn blocks() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("tcp://{}", listener.local_addr().unwrap());
    let reply = Arc::<Mutex<Vec<u8>>>::default();
    let own = reply.clone();
    std::thread::spawn(move || {
        for socket in listener.incoming().map_while(Result::ok) {
            // It hangs up after each reply, so a block that falls short costs no timeout.
            if BufReader::new(&socket).lines().next().is_some() {
                _ = (&socket).write_all(&own.lock().unwrap());
            }
        }
    });
    let state = tempfile::tempdir().unwrap();
    let samples = [
        &b"#15a\nb\xffc\r\n"[..],
        b"#10\r\n",
        b"#3012#12\r\n\r\n34567\r\n",
    ];
    fuzz(30, &samples, |block| {
        *reply.lock().unwrap() = block.to_vec();
        let builder = Device::builder(Meter::default()).address(&address);
        let meter = builder.state(state.path()).start().unwrap();
        let Ok(payload) = meter.read(Meter::TRACE) else {
            return false;
        };
        let is_at = |digits: usize| {
            let header = format!("#{digits}{:0digits$}", payload.len());
            (block.trim_ascii_start()).starts_with(&[header.as_bytes(), &payload].concat())
        };
        assert!((1..=9).any(is_at), "{payload:?}");
        true
    });
}

/// A link opens on first use, so nothing is dialled.
#[test]
fn addresses() {
    let samples = [
        "tcp://127.0.0.1:5025?timeout=0.5&write_timeout=1&pace=0.01",
        "tcp://[::1]:1",
        "serial:/dev/none?baud=9600&bits=7&parity=even&stop_bits=2&flow=rtscts",
    ];
    let package: Package = Pump::PACKAGE.embedded();
    let state = tempfile::tempdir().unwrap();
    fuzz_text(&samples, |address| {
        let builder = Device::builder(Pump::default()).package(package.clone());
        let started = builder.address(address).state(state.path()).start();
        assert!(
            started.is_err() || address.starts_with("tcp://") || address.starts_with("serial:")
        );
        started.is_ok()
    });
}
