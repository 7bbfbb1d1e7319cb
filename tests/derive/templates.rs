use mhp::{Action, Device, ErrorKind, Fault, Line, Schema, Setting, Signal};
use serde::{Deserialize, Serialize};

use crate::{assert_says, refusal, start};

#[derive(Device, Default)]
#[device(class = "pump", link = Line, sync = "ID?")]
struct Pump {
    #[setting(command = "RAT {}")]
    rate: Setting<f64>,
    #[setting(command = "DIA {value:.1}", max = 30)]
    bore: Setting<f64>,
    #[setting(command = "BUZ {}")]
    buzzer: Setting<bool>,
    #[setting(command = "TAB {{{}}}")]
    table: Setting<Vec<u8>>,
    #[setting(command = ["CLR", "LBL {}"])]
    label: Setting<String>,
    #[action(command = ["DIR {direction}", "VOL {volume:.3}", "RUN"], reply = "DONE {}")]
    #[action(validate = Self::fits)]
    dispense: Action<Dose, f64>,
    #[action(command = "PUR", validate = |_| Err(Fault::invalid("no waste bottle")))]
    purge: Action,
    capacity: f64,
}

#[derive(Schema, Serialize, Deserialize)]
struct Dose {
    direction: Direction,
    volume: f64,
}

#[derive(Schema, Serialize, Deserialize)]
enum Direction {
    #[serde(rename = "INF")]
    Infuse,
}

impl Pump {
    fn holding(capacity: f64) -> Self {
        Self {
            capacity,
            ..Self::default()
        }
    }

    fn fits(&self, dose: &Dose) -> Result<(), Fault> {
        match dose.volume <= self.capacity {
            true => Ok(()),
            false => Err(Fault::limit("the syringe holds less")),
        }
    }
}

fn infuse(volume: f64) -> Dose {
    Dose {
        direction: Direction::Infuse,
        volume,
    }
}

#[test]
fn values_are_spelt_as_instruments_read_them() -> anyhow::Result<()> {
    let (device, instrument) = start(Pump::default());
    for text in ["RAT 0.0000001", "RAT 0", "BUZ 1", "TAB {1,20,255}"] {
        instrument.command(text);
    }
    let pump = device.control()?.write(Pump::RATE, 1e-7).run()?;
    let pump = pump.write(Pump::RATE, -0.0).run()?;
    let pump = pump.write(Pump::BUZZER, true).run()?;
    pump.write(Pump::TABLE, vec![1, 20, 255]).run()?;
    instrument.finish();
    Ok(())
}

#[test]
fn limits_apply_to_the_number_that_would_be_sent() -> anyhow::Result<()> {
    let (device, instrument) = start(Pump::default());
    instrument.command("DIA 30.0");
    let pump = device.control()?.write(Pump::BORE, 30.04).run()?;
    let refused = pump.write(Pump::BORE, 30.05).run().unwrap_err();
    assert_eq!(refused.error().kind(), ErrorKind::LimitViolation);
    instrument.finish();
    Ok(())
}

#[test]
fn commands_go_in_order_and_the_last_reply_is_the_result() -> anyhow::Result<()> {
    let (device, instrument) = start(Pump::holding(5.0));
    instrument
        .command("DIR INF")
        .command("VOL 1.500")
        .query("RUN", "DONE 1.49");
    let (_, dispensed) = device
        .control()?
        .invoke(Pump::DISPENSE, infuse(1.5))
        .run()?;
    assert_eq!(dispensed, 1.49);
    instrument.finish();
    Ok(())
}

#[test]
fn text_that_holds_a_second_command_stops_even_the_first_from_leaving() -> anyhow::Result<()> {
    let (device, instrument) = start(Pump::default());
    let write = device.control()?.write(Pump::LABEL, "a;RUN".to_owned());
    assert_says(write.dry_run().unwrap_err(), "second command");
    let refused = write.run();
    assert!(matches!(refused, Err(mhp::RunError::Refused { .. })));
    instrument.finish();
    Ok(())
}

#[test]
fn validate_refuses_before_anything_is_sent() -> anyhow::Result<()> {
    let (device, instrument) = start(Pump::holding(1.0));
    let error = device
        .control()?
        .invoke(Pump::DISPENSE, infuse(1.5))
        .run()
        .unwrap_err();
    assert_eq!(error.error().kind(), ErrorKind::LimitViolation);
    assert_says(error, "the syringe holds less");
    let error = device.control()?.invoke(Pump::PURGE, ()).run().unwrap_err();
    assert_eq!(error.error().kind(), ErrorKind::InvalidValue);
    instrument.finish();
    Ok(())
}

#[test]
fn every_unfit_template_is_named_at_start() {
    #[derive(Schema, Deserialize)]
    struct Fill {
        _volume: Option<f64>,
    }

    // The compiler does not see the fields of what a newtype holds.
    #[derive(Schema, Deserialize)]
    struct Wrapped(#[expect(dead_code)] Dose);

    #[derive(Device, Default)]
    #[device(class = "pump", link = Line, estop = "STP {}")]
    #[device(stopped = (query = "ST?", reply = "{_}"))]
    struct Unfit {
        #[setting(command = "RAT")]
        a: Setting<f64>,
        #[setting(command = "RAT {")]
        b: Setting<f64>,
        #[setting(command = "RAT {:e}")]
        c: Setting<f64>,
        #[setting(command = "RAT {:.1}", resolution = 0.25)]
        d: Setting<f64>,
        #[setting(command = "LBL {:.1}")]
        e: Setting<String>,
        #[setting(command = "RAT {}")]
        f: Setting<Option<f64>>,
        #[action(command = "VOL {direction} {volum}")]
        g: Action<Wrapped>,
        #[action(command = "DIR {direction}")]
        h: Action<Dose>,
        #[action(command = "VOL {_volume}")]
        i: Action<Fill>,
        #[signal(query = "RAT?", reply = "OK")]
        j: Signal<f64>,
        #[signal(query = "RAT?", reply = "{_}{}")]
        k: Signal<f64>,
    }

    let message = refusal(Unfit::default());
    for (name, fix) in [
        ("estop", "no value to fill `{}`"),
        ("stopped", "says nothing of the reply"),
        ("a", "no command sends `{}`"),
        ("b", "unmatched `{`"),
        ("c", "write `:.2`"),
        ("d", "cannot show steps of 0.25"),
        ("e", "no number"),
        ("f", "use a handler"),
        ("g", "did you mean `volume`?"),
        ("h", "no command sends `{volume}`"),
        ("i", "give it a default"),
        ("j", "must hold `{}` once"),
        ("k", "two holes side by side"),
    ] {
        let line = message
            .lines()
            .find(|line| line.contains(&format!("`{name}`: ")));
        assert_says(line.unwrap_or_default(), fix);
    }
}
