//! A two-channel vacuum gauge controller with an ACK/ENQ handshake, as Pfeiffer's TPG series has.
//! It has not met real hardware.

use mhp::client::Builder;
use mhp::link::{Dialect, LineConfig, Wire};
use mhp::{Action, Control, Device, Fault, Line, Reader, Schema, Setting, Signal, Stopper};
use serde::{Deserialize, Serialize};

const ENQ: &str = "\x05";

/// The controller acknowledges a mnemonic, and gives its data only when it is asked to with ENQ.
struct Enquiry;

impl Dialect for Enquiry {
    fn configure(config: &mut LineConfig) {
        config.ack = Some("\x06".into());
        config.nak = Some("\x15".into());
        config.bare = Some(ENQ.into());
    }

    fn query(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        Self::command(wire, text)?;
        wire.send(ENQ)?;
        // The mnemonic was taken, so a NAK now does not mean that nothing happened.
        wire.receive().map_err(Fault::new)
    }
}

type Tpg = Line<Enquiry>;

#[derive(Device, Default)]
#[device(class = "vacuum_gauge", link = Tpg, sync = "PNR")]
#[device(estop = "SEN,1,1", stopped = Self::all_off)]
struct Gauge {
    /// Null unless the channel's status is 0.
    #[signal(name = "pressure_{n}", unit = "mbar", read = Self::pressure)]
    pressure: [Signal<Option<f64>>; 2],
    #[signal(name = "status_{n}", query = "PR{n}", reply = "{},{_}")]
    status: [Signal<u8>; 2],
    #[signal(query = "TID")]
    gauge_types: Signal<String>,
    #[signal(query = "UNI")]
    unit_code: Signal<u8>,
    #[signal(query = "SEN")]
    sensor_states: Signal<String>,
    #[signal(query = "ERR", consumes)]
    error_word: Signal<String>,
    #[signal(query = "AYT")]
    identity: Signal<String>,
    #[setting(name = "sensor_{n}_on", write = Self::switch, approval = confirm)]
    sensor_on: [Setting<bool>; 2],
    #[action(run = |_, line, _| Ok(Replies::of(line.query("PRX")?)))]
    read_all: Action<(), Replies>,
    #[action(run = |_, line, _| order(line, "SEN,1,1"))]
    sensors_off: Action<(), Replies>,
    #[action(run = |_, line, _| order(line, "DGS,1,0"), approval = confirm)]
    degas_1: Action<(), Replies>,
}

#[derive(Schema, Serialize, Deserialize)]
struct Replies {
    /// The controller's one line.
    replies: Vec<String>,
}

impl Replies {
    fn of(reply: String) -> Self {
        let replies = vec![reply];
        Self { replies }
    }
}

/// What `SEN` says of a head. To it, 0 means "leave as it is", and from it "cannot be switched".
const OFF: u8 = 1;
const ON: u8 = 2;

impl Gauge {
    fn pressure(&self, line: &Reader<Tpg>, channel: usize) -> Result<Option<f64>, Fault> {
        // The codes of mbar and hPa, which are the same size.
        if !matches!(line.query::<u8>("UNI")?, 0 | 4) {
            return Err(Fault::new(
                "the controller shows another unit; set it to mbar",
            ));
        }
        let [status, pressure]: [f64; 2] = line.query(format_args!("PR{channel}"))?;
        Ok((status == 0.0).then_some(pressure))
    }

    fn switch(&self, line: Control<Tpg>, channel: usize, on: bool) -> Result<(), Fault> {
        let wanted = if on { ON } else { OFF };
        let [first, second] = [1, 2].map(|head| if head == channel { wanted } else { 0 });
        let command = line.command(format_args!("SEN,{first},{second}"));
        let (_, states) = command.reply::<[u8; 2]>().run()?;
        match states[channel - 1] == wanted {
            true => Ok(()),
            false => Err(Fault::new("the head did not switch; see `sensor_states`")),
        }
    }

    fn all_off(&self, line: &Stopper<Tpg>) -> Result<bool, Fault> {
        Ok(!line.query::<[u8; 2]>("SEN")?.contains(&ON))
    }
}

fn order(line: Control<Tpg>, text: &str) -> Result<Replies, Fault> {
    Ok(Replies::of(line.command(text).reply().run()?.1))
}

fn device() -> Builder<Gauge> {
    let package = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/examples/pressure_gauge/package"
    );
    Device::builder(Gauge::default()).package_at(package)
}

fn main() -> std::process::ExitCode {
    device().main()
}

#[cfg(test)]
mod tests;
