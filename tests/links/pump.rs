//! A pump's driver, and a pump to put at the other end.

use mhp::{Action, Control, Device, Fault, Line, Setting, Signal};
use serde_json::{Value, json};

use crate::instrument::{Cable, Instrument};
use crate::{Running, start};

/// Each `hasty` capability gives up at once, for tests in which the reply is held back.
#[derive(Device, Default)]
#[device(class = "pump", link = Line, estop = "STP", stopped = (query = "IDL?", reply = "1"))]
#[device(stopped_within_s = 0.05)]
pub struct Pump {
    #[signal(query = "VOL?")]
    volume: Signal<f64>,
    #[signal(query = "PRS?")]
    pressure: Signal<f64>,
    #[signal(query = "TAG?")]
    tag: Signal<String>,
    #[signal(query = "VOL?", timeout_s = 0.02)]
    hasty_volume: Signal<f64>,
    #[signal(query = "IDL?", timeout_s = 0.02)]
    hasty_idle: Signal<bool>,
    #[signal(query = "VER?", timeout_s = 0.02)]
    hasty_version: Signal<String>,
    #[setting(min = 0, max = 20, command = "RAT {}")]
    rate: Setting<f64>,
    #[setting(max_len = 1_000_000, command = "TAG {}")]
    label: Setting<String>,
    #[setting(write = Self::display)]
    display: Setting<String>,
    #[action(command = "RUN")]
    run: Action,
    #[action(command = "RUN", timeout_s = 0.02)]
    hasty_run: Action,
    #[action(command = "HOM", timeout_s = 30)]
    home: Action,
}

impl Pump {
    /// Careless: it lets in the characters that the device's gate keeps out.
    fn display(&self, line: Control<Line>, quoted: String) -> Result<(), Fault> {
        let text: String = serde_json::from_str(&format!("\"{quoted}\""))?;
        line.command(format_args!("DSP {text}")).run()?;
        Ok(())
    }
}

/// What the pump says to each line, without terminators.
pub fn answers() -> impl FnMut(&str) -> Option<&'static str> + Send {
    let mut is_running = false;
    move |line| {
        is_running = line == "RUN" || (is_running && line != "STP");
        match line {
            "VER?" => Some("V1.0"),
            "VOL?" => Some("12.5"),
            "PRS?" => Some("3.25"),
            "TAG?" => Some("acid"),
            "IDL?" => Some(if is_running { "0" } else { "1" }),
            _ => None,
        }
    }
}

/// A pump that writes each line heard, and its answer if any, in its own way.
pub fn styled(cable: Cable, style: fn(&str, Option<&str>) -> String) -> Instrument {
    let mut answer = answers();
    Instrument::new(cable, move |line| style(line, answer(line)))
}

pub fn plain(cable: Cable) -> Instrument {
    styled(cable, |_, answer| {
        answer.map(|text| format!("{text}\r\n")).unwrap_or_default()
    })
}

pub fn acknowledging(cable: Cable) -> Instrument {
    styled(cable, |_, answer| format!("{}\r\n", answer.unwrap_or("OK")))
}

/// The driver with `sync`, and these settings.
pub fn drive(instrument: &Instrument, mut block: Value) -> Running<Pump> {
    block["sync"] = json!("VER?");
    start(&instrument.address, block)
}

/// Reads, writes and stops, and checks every answer.
#[track_caller]
pub fn exercise(pump: &Running<Pump>) {
    assert_eq!(pump.read(Pump::VOLUME).unwrap(), 12.5);
    let control = pump
        .control()
        .unwrap()
        .write(Pump::RATE, 2.5)
        .run()
        .unwrap();
    assert_eq!(pump.read(Pump::TAG).unwrap(), "acid");
    let (control, ()) = control.invoke(Pump::RUN, ()).run().unwrap();
    pump.estop("test").unwrap().observe().unwrap();
    control.reset().run().unwrap();
    assert_eq!(pump.read(Pump::PRESSURE).unwrap(), 3.25);
}
