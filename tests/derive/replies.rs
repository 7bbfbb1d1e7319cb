use mhp::driver::SettingKey;
use mhp::{Device, DeviceState, Line, Schema, Setting, Signal};
use serde::{Deserialize, Serialize};

use crate::{assert_says, start};

#[derive(Device, Default)]
#[device(class = "hotplate", link = Line, sync = "ID?")]
struct Hotplate {
    #[signal(query = "PV?", reply = "{} 1")]
    temperature: Signal<f64>,
    #[signal(query = "PROBE?")]
    probe: Signal<Option<f64>>,
    #[signal(query = "ALL?", reply = "{_}:{rpm},{heating};")]
    status: Signal<Status>,
    #[setting(command = "SP {}", query = "SP?", reply = "SP={}")]
    setpoint: Setting<f64>,
    #[setting(command = "MODE {}", query = "MODE?")]
    mode: Setting<String>,
    #[setting(command = "RAMP {}", query = "RAMP?")]
    ramp: Setting<Vec<f64>>,
    #[setting(command = "PID {p} {i}", query = "PID?", reply = "{p} {i}")]
    gains: Setting<Gains>,
    #[setting(command = "RPM {}", reply = "OK")]
    rpm: Setting<u16>,
}

#[derive(Debug, PartialEq, Schema, Serialize, Deserialize)]
struct Status {
    heating: bool,
    rpm: u16,
}

#[derive(Schema, Serialize, Deserialize)]
struct Gains {
    p: f64,
    i: f64,
}

/// Whether a write is done, when the instrument answers `query` with `reply`.
fn is_confirmed<T: Serialize>(
    key: SettingKey<Hotplate, T>,
    value: T,
    [command, query, reply]: [&str; 3],
) -> bool {
    let (device, instrument) = start(Hotplate::default());
    instrument.command(command).query(query, reply);
    let is_done = device.control().unwrap().write(key, value).run().is_ok();
    assert_eq!(
        device.status().unwrap().state == DeviceState::Fault,
        !is_done
    );
    instrument.finish();
    is_done
}

#[test]
fn a_reply_must_match_its_whole_pattern() {
    let (device, instrument) = start(Hotplate::default());
    instrument.query("PV?", "24.5 1");
    assert_eq!(device.read(Hotplate::TEMPERATURE).unwrap(), 24.5);
    for other_channel in ["24.5 2", "24.5 12", "24.5"] {
        instrument.query("PV?", other_channel);
        assert_says(
            device.read(Hotplate::TEMPERATURE).unwrap_err(),
            "does not match",
        );
    }
    instrument.finish();
}

#[test]
fn named_holes_fill_a_struct() {
    let (device, instrument) = start(Hotplate::default());
    instrument.query("ALL?", "07:300,ON;");
    let expected = Status {
        heating: true,
        rpm: 300,
    };
    assert_eq!(device.read(Hotplate::STATUS).unwrap(), expected);
}

#[test]
fn over_range_is_null_only_for_a_nullable_signal() {
    let (device, instrument) = start(Hotplate::default());
    instrument
        .query("PROBE?", "21")
        .query("PROBE?", "9.9E37")
        .query("PV?", "9.9E37 1");
    assert_eq!(device.read(Hotplate::PROBE).unwrap(), Some(21.0));
    assert_eq!(device.read(Hotplate::PROBE).unwrap(), None);
    assert_says(
        device.read(Hotplate::TEMPERATURE).unwrap_err(),
        "over range",
    );
}

#[test]
fn a_read_back_allows_for_printing_and_nothing_more() {
    let shows = |value: f64, reply| {
        is_confirmed(
            Hotplate::SETPOINT,
            value,
            [&format!("SP {value}"), "SP?", reply],
        )
    };
    assert!(shows(37.26, "SP=37.3"));
    assert!(shows(37.26, "SP=37.2"));
    assert!(shows(0.1, "SP=1.000000015E-01"));
    assert!(!shows(0.3, "SP=0.2"));
    assert!(!shows(37.26, "SP=37.20"));
    assert!(!shows(37.0, "37.0"));
}

#[test]
fn a_read_back_of_text_may_be_the_short_form() {
    let shows = |mode: &str, reply| {
        is_confirmed(
            Hotplate::MODE,
            mode.into(),
            [&format!("MODE {mode}"), "MODE?", reply],
        )
    };
    assert!(shows("NORMal", "NORM"));
    assert!(shows("NORMal", "normal"));
    assert!(!shows("NORMal", "FAST"));
    assert!(!shows("fast", "\"\""));
}

#[test]
fn a_read_back_compares_each_element_and_field() {
    let ramp = |reply| {
        is_confirmed(
            Hotplate::RAMP,
            vec![1.0, 2.26],
            ["RAMP 1,2.26", "RAMP?", reply],
        )
    };
    assert!(ramp("1.0,2.3"));
    assert!(!ramp("1.0,2.4"));
    assert!(!ramp("1.0"));
    let gains = |reply| {
        is_confirmed(
            Hotplate::GAINS,
            Gains { p: 1.26, i: 4.0 },
            ["PID 1.26 4", "PID?", reply],
        )
    };
    assert!(gains("1.3 4"));
    assert!(!gains("1.9 4"));
}

#[test]
fn without_a_query_the_pattern_is_the_commands_own_reply() -> anyhow::Result<()> {
    let (device, instrument) = start(Hotplate::default());
    instrument.query("RPM 300", "OK").query("RPM 400", "HUH");
    let plate = device.control()?.write(Hotplate::RPM, 300).run()?;
    assert!(plate.write(Hotplate::RPM, 400).run().is_err());
    assert_eq!(device.status().unwrap().state, DeviceState::Fault);
    instrument.finish();
    Ok(())
}

#[test]
fn a_reply_may_go_on_after_a_space_and_a_unit_takes_no_digit() {
    #[derive(Device, Default)]
    #[device(class = "counter", link = Line)]
    struct Counter {
        #[signal(unit = "1", query = "N?", reply = "{} {..}")]
        count: Signal<f64>,
    }

    let replies = [
        ("21", Some(21.0)),
        ("21 4", Some(21.0)),
        ("1", Some(1.0)),
        ("2,5", None),
        ("ERR 21", None),
    ];
    for (reply, count) in replies {
        let script = mhp::testing::Transcript::new().query("N?", reply);
        let counter = Device::builder(Counter::default())
            .link(script)
            .start()
            .unwrap();
        assert_eq!(counter.read(Counter::COUNT).ok(), count, "{reply}");
    }
}

#[test]
fn a_reply_may_go_on_after_a_comma() {
    #[derive(Device, Default)]
    #[device(class = "gauge", link = Line)]
    struct Gauge {
        #[signal(query = "P?", reply = "{_},{},{..}")]
        second: Signal<f64>,
    }

    for (reply, second) in [
        ("0,2.5", Some(2.5)),
        ("0, 2.5,7,8", Some(2.5)),
        ("0,2 5", None),
        ("2.5", None),
    ] {
        let script = mhp::testing::Transcript::new().query("P?", reply);
        let gauge = Device::builder(Gauge::default())
            .link(script)
            .start()
            .unwrap();
        assert_eq!(gauge.read(Gauge::SECOND).ok(), second, "{reply}");
    }
}
