use mhp::{Action, Control, Device, ErrorKind, Fault, Line, Reader, Setting, Signal};

use crate::start;

#[derive(Device, Default)]
#[device(class = "power_supply", link = Line, sync = "ID?")]
struct Supply {
    #[signal(name = "volts_ch{n}", query = "V{n}?", reply = "CH{n} {}")]
    measured: [Signal<f64>; 2],
    #[setting(name = "volts_ch{n}", command = ["SEL {n}", "V {}"], interlocks("cool_ch{n}"))]
    volts: [Setting<f64>; 2],
    #[signal(name = "cool_ch{n}", read = Self::cool)]
    cool: [Signal<bool>; 2],
    #[setting(name = "amps_ch{n}", write = Self::amps, validate = Self::rated)]
    amps: [Setting<f64>; 2],
    #[action(command = "ALL ON", interlocks(cool))]
    enable: Action,
}

impl Supply {
    fn cool(&self, line: &Reader<Line>, channel: usize) -> Result<bool, Fault> {
        line.query(format_args!("COOL{channel}?"))
    }

    fn amps(&self, line: Control<Line>, channel: usize, amps: f64) -> Result<(), Fault> {
        line.command(format_args!("I{channel} {amps}")).run()?;
        Ok(())
    }

    fn rated(&self, channel: usize, amps: &f64) -> Result<(), Fault> {
        match (channel, *amps > 1.0) {
            (1, true) => Err(Fault::limit("channel 1 is rated for 1 A")),
            _ => Ok(()),
        }
    }
}

#[test]
fn each_channel_has_its_own_name_query_and_reply() {
    let (device, instrument) = start(Supply::default());
    assert_eq!(
        Supply::MEASURED.map(|key| key.name()),
        ["volts_ch1", "volts_ch2"]
    );
    instrument.query("V2?", "CH2 5").query("V1?", "CH2 5");
    assert_eq!(device.read(Supply::MEASURED[1]).unwrap(), 5.0);
    assert!(device.read(Supply::MEASURED[0]).is_err());
    instrument.finish();
}

#[test]
fn handlers_are_told_the_channel() -> anyhow::Result<()> {
    let supply = Supply::default();
    let amps = supply.amps.clone();
    let (device, instrument) = start(supply);
    instrument.command("I2 3");
    let supply = device.control()?.write(Supply::AMPS[1], 3.0).run()?;
    assert!(supply.write(Supply::AMPS[0], 3.0).run().is_err());
    assert_eq!(amps.map(|field| field.get()), [None, Some(3.0)]);
    instrument.finish();
    Ok(())
}

#[test]
fn a_numbered_interlock_is_its_own_channels_and_a_field_is_every_channels() -> anyhow::Result<()> {
    let (device, instrument) = start(Supply::default());
    instrument.whenever("COOL1?", "1").whenever("COOL2?", "0");
    instrument.command("SEL 1").command("V 12");
    let supply = device.control()?.write(Supply::VOLTS[0], 12.0).run()?;
    let hot = supply
        .write(Supply::VOLTS[1], 12.0)
        .run()
        .unwrap_err()
        .error()
        .kind();
    let any_hot = device
        .control()?
        .invoke(Supply::ENABLE, ())
        .run()
        .unwrap_err()
        .error()
        .kind();
    assert_eq!([hot, any_hot], [ErrorKind::InterlockOpen; 2]);
    instrument.finish();
    Ok(())
}
