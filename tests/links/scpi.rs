//! Identity, the error queue, blocks and numbers.

use mhp::{Control, Device, DeviceState, Fault, Reader, Scpi, Setting, Signal};
use serde_json::json;

use crate::instrument::{CABLES, Cable, Instrument};
use crate::{Running, assert_fails, assert_refused, assert_unknown, start};

#[derive(Device, Default)]
#[device(class = "supply", link = Scpi, sync_reply = "ACME,PSU")]
#[device(estop = "OUTP OFF", stopped = (query = "OUTP?", reply = "0"))]
struct Supply {
    #[signal(unit = "A", query = "CURR?")]
    current: Signal<f64>,
    #[signal(query = "CURR?")]
    current_if_in_range: Signal<Option<f64>>,
    #[signal(query = "POIN?")]
    points: Signal<u32>,
    #[signal(read = Self::trace, max_len = 100_000)]
    trace: Signal<Vec<u8>>,
    #[setting(min = 0, max = 30, command = "VOLT {}")]
    voltage: Setting<f64>,
    /// Sends each batch in turn.
    #[setting(write = Self::play)]
    batches: Setting<Vec<Vec<String>>>,
}

impl Supply {
    fn play(&self, mut scpi: Control<Scpi>, batches: Vec<Vec<String>>) -> Result<(), Fault> {
        for batch in batches {
            scpi = scpi.batch(batch).run()?;
        }
        Ok(())
    }

    fn trace(&self, scpi: &Reader<Scpi>) -> Result<Vec<u8>, Fault> {
        scpi.query_block("DATA?", 100_000)
    }
}

/// Its queue starts with an error of someone else's.
fn bench(cable: Cable) -> (Instrument, Running<Supply>) {
    let mut errors = vec!["-113,\"Undefined header\""];
    let instrument = Instrument::new(cable, move |line| {
        errors.extend(match line {
            "VOLT 29" => Some("-222,\"Data out of range\""),
            "VOLT 28" => Some("-222,\"Data out of range;value clipped to upper limit\""),
            "VOLT 27" => Some("-300,\"Device-specific error\""),
            _ => None,
        });
        let answer = match line {
            "*IDN?" => "ACME,PSU-30,0042,1.1",
            "SYST:ERR?" => errors.pop().unwrap_or("+0,\"No error\""),
            "OUTP?" => "0",
            "POIN?" => "4.0000E+03",
            _ => return String::new(),
        };
        format!("{answer}\n")
    });
    let supply = start(&instrument.address, json!({}));
    (instrument, supply)
}

#[test]
fn a_command_follows_the_identity_and_stale_errors_and_precedes_the_queue() {
    let (instrument, supply) = bench(Cable::Tcp);
    supply
        .control()
        .unwrap()
        .write(Supply::VOLTAGE, 5.0)
        .run()
        .unwrap();
    assert_eq!(
        instrument.heard(),
        ["*IDN?", "SYST:ERR?", "SYST:ERR?", "VOLT 5", "SYST:ERR?"]
    );
}

fn batches(texts: &[&[&str]]) -> Vec<Vec<String>> {
    let own = |batch: &&[&str]| batch.iter().map(|text| text.to_string()).collect();
    texts.iter().map(own).collect()
}

#[test]
fn batches_read_stale_errors_once_for_each_handler() {
    for block in [json!({}), json!({"pace": 0.001})] {
        let (instrument, _) = bench(Cable::Tcp);
        let supply = start::<Supply>(&instrument.address, block);
        for _ in 0..2 {
            let two = batches(&[&["A", "B"], &[], &["C", "D"]]);
            supply
                .control()
                .unwrap()
                .write(Supply::BATCHES, two)
                .run()
                .unwrap();
        }
        let heard = instrument.heard().join(" ").replace("SYST:ERR?", "?");
        assert_eq!(heard, "*IDN? ? ? A B ? C D ? ? A B ? C D ?");
    }
}

#[test]
fn an_error_behind_a_batch_is_no_refusal() {
    let (instrument, supply) = bench(Cable::Tcp);
    let batch = batches(&[&["VOLT 5", "VOLT 29"]]);
    let write = supply
        .control()
        .unwrap()
        .write(Supply::BATCHES, batch)
        .run();
    assert_unknown(write, "Data out of range");
    assert_eq!(
        (supply.state(), instrument.times_heard("OUTP OFF")),
        (DeviceState::Fault, 1)
    );
}

#[test]
fn none_of_a_bad_batch_is_sent() {
    let (instrument, supply) = bench(Cable::Tcp);
    for (batch, words) in [
        (&["A", "B;C"][..], "second command"),
        (&["A"; 17], "at most 16"),
    ] {
        let write = supply
            .control()
            .unwrap()
            .write(Supply::BATCHES, batches(&[batch]));
        assert_refused(write.run(), words);
    }
    assert_eq!(instrument.times_heard("A"), 0);
}

#[test]
fn the_rest_of_a_batch_does_not_follow_a_stop() {
    // Each command waits for its echo, and that of the first comes only after the stop.
    let instrument = Instrument::new(Cable::Tcp, |line| match line {
        "*IDN?" => format!("{line}\nACME,PSU\n"),
        "SYST:ERR?" | "OUTP?" => format!("{line}\n0\n"),
        _ => format!("{line}\n"),
    });
    let supply = start::<Supply>(&instrument.address, json!({"echo": true}));
    instrument.stall_at("A");
    instrument.resume_at("OUTP OFF");
    std::thread::scope(|scope| {
        scope.spawn(|| {
            instrument.wait_for("A");
            supply.estop("test").unwrap();
        });
        let write = supply
            .control()
            .unwrap()
            .write(Supply::BATCHES, batches(&[&["A", "B"]]));
        assert!(write.run().is_err());
    });
    assert_eq!(instrument.times_heard("B"), 0);
}

#[test]
fn another_instrument_gets_no_command() {
    let instrument = Instrument::new(Cable::Tcp, |_| "ACME,LASER,1,1\n");
    let supply = start::<Supply>(&instrument.address, json!({"timeout": 0.3}));
    assert_refused(
        supply.control().unwrap().write(Supply::VOLTAGE, 5.0).run(),
        "ACME,LASER",
    );
    assert!(instrument.heard().iter().all(|frame| frame == "*IDN?"));
}

#[test]
fn a_range_error_fails_cleanly_and_leaves_the_output_on() {
    for (instrument, supply) in CABLES.map(bench) {
        let write = supply.control().unwrap().write(Supply::VOLTAGE, 29.0).run();
        assert_refused(write, "Data out of range");
        assert_eq!(
            (supply.state(), instrument.times_heard("OUTP OFF")),
            (DeviceState::Idle, 0)
        );
    }
}

#[test]
fn an_error_that_may_have_had_an_effect_is_no_refusal() {
    for (voltage, words) in [(28.0, "clipped"), (27.0, "Device-specific")] {
        let (instrument, supply) = bench(Cable::Tcp);
        assert_unknown(
            supply
                .control()
                .unwrap()
                .write(Supply::VOLTAGE, voltage)
                .run(),
            words,
        );
        assert_eq!(
            (supply.state(), instrument.times_heard("OUTP OFF")),
            (DeviceState::Fault, 1)
        );
    }
}

#[test]
fn an_error_queue_that_never_empties_gets_no_command() {
    let instrument = Instrument::new(Cable::Tcp, |line| match line {
        "*IDN?" => "ACME,PSU\n",
        _ => "-350,\"Queue overflow\"\n",
    });
    let supply = start::<Supply>(&instrument.address, json!({}));
    assert_refused(
        supply.control().unwrap().write(Supply::VOLTAGE, 5.0).run(),
        "never empties",
    );
}

#[test]
fn an_instrument_without_an_error_queue_is_settled_by_its_identity() {
    let (instrument, _) = bench(Cable::Tcp);
    let supply = start::<Supply>(&instrument.address, json!({"error_query": ""}));
    supply
        .control()
        .unwrap()
        .write(Supply::VOLTAGE, 5.0)
        .run()
        .unwrap();
    assert_eq!(instrument.heard(), ["*IDN?", "VOLT 5", "*IDN?"]);
}

#[test]
fn numbers_are_read_in_every_form_and_never_guessed() {
    let (instrument, supply) = bench(Cable::Tcp);
    let current = |reply: &str| {
        instrument.once("CURR?", format!("{reply}\n"));
        supply.read(Supply::CURRENT)
    };
    assert_eq!(current("1e-4A").unwrap(), 0.0001);
    assert_eq!(current("+2.50000E+00").unwrap(), 2.5);
    assert_fails(current("1e-4V"), "expected a number");
    assert_fails(current("0,5"), "expected a number");
    for reply in ["9.9e37", "-9.9E+37", "9.91e37", "NAN"] {
        assert_fails(current(reply), "over range");
        instrument.once("CURR?", format!("{reply}\n"));
        assert_eq!(supply.read(Supply::CURRENT_IF_IN_RANGE).unwrap(), None);
    }
    assert_eq!(supply.read(Supply::POINTS).unwrap(), 4000);
    instrument.once("POIN?", "4000.5\n");
    assert_fails(supply.read(Supply::POINTS), "a whole number");
}

#[test]
fn a_block_is_read_by_its_length() {
    let every_byte: Vec<u8> = (0..=255).cycle().take(70_000).collect();
    for (instrument, supply) in CABLES.map(bench) {
        for (header, payload) in [
            ("#14", &b"\n\r\n\n"[..]),
            ("#10", b""),
            ("#9000070000", &every_byte),
        ] {
            instrument.once("DATA?", [header.as_bytes(), payload, b"\n"].concat());
            assert_eq!(supply.read(Supply::TRACE).unwrap(), payload);
            assert_eq!(supply.read(Supply::POINTS).unwrap(), 4000);
        }
        assert_eq!(instrument.times_heard("*IDN?"), 1);
    }
}

#[test]
fn a_blocks_newline_may_come_late_or_never() {
    let (instrument, supply) = bench(Cable::Tcp);
    for next in ["\n7\n", "\r\n7\n", "7\n"] {
        instrument.once("DATA?", "#12ab");
        instrument.once("DATA?", "\n#12cd");
        instrument.once("POIN?", next);
        assert_eq!(supply.read(Supply::TRACE).unwrap(), b"ab");
        assert_eq!(supply.read(Supply::TRACE).unwrap(), b"cd");
        assert_eq!(supply.read(Supply::POINTS).unwrap(), 7);
    }
}

#[test]
fn a_bad_block_is_refused_and_shifts_no_later_reply() {
    for (instrument, supply) in CABLES.map(bench) {
        for (block, words) in [
            ("#9999999999\n1\n2\n", "claims 999999999 bytes"),
            ("#A4294967296\n1\n", "expected a definite-length block"),
            ("#0abc\n", "expected a definite-length block"),
            ("#2x4abcd\n", "expected a definite-length block"),
            ("1,2,3\n", "expected a definite-length block"),
        ] {
            instrument.once("DATA?", block);
            assert_fails(supply.read(Supply::TRACE), words);
            assert_eq!(supply.read(Supply::POINTS).unwrap(), 4000);
        }
    }
}

#[test]
fn a_block_that_stalls_is_an_error() {
    let (instrument, _) = bench(Cable::Tcp);
    let supply = start::<Supply>(&instrument.address, json!({"timeout": 0.5}));
    instrument.once("DATA?", "#15ab");
    assert_fails(supply.read(Supply::TRACE), "stalled after 2 of its 5 bytes");
    assert_eq!(supply.read(Supply::POINTS).unwrap(), 4000);
}
