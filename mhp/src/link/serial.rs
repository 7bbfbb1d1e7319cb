//! A serial port as a line's medium.

use std::io::{self, ErrorKind};

use serial2::{CharSize, FlowControl, SerialPort, Settings, StopBits};

use super::framed::{Medium, TICK};
use super::{Flow, LineConfig, Parity};
use crate::os::ports;

pub(super) struct Serial {
    port: SerialPort,
    flow: Flow,
}

pub(super) fn open(path: &str, config: &LineConfig) -> io::Result<Serial> {
    let failed = |error: io::Error, fix: &str| {
        let message = format!("cannot open the serial port {path}: {error}; {fix}");
        io::Error::new(error.kind(), message)
    };
    let port = ports::open_exclusively(path).map_err(|error| {
        let fix = match error.kind() {
            ErrorKind::ResourceBusy => "close the other program that is using it".into(),
            ErrorKind::PermissionDenied => {
                "check that you may use it (on Linux, join the group `dialout`)".into()
            }
            _ => format!("check the cable and the port's name{}", present_ports()),
        };
        failed(error, &fix)
    })?;
    let flow = config.flow;
    let mut serial = Serial { port, flow };
    serial.configure(config).map_err(|error| {
        let fix =
            "check that it is a serial port, and can do this `baud`, `bits`, `parity` and `flow`";
        failed(error, fix)
    })?;
    Ok(serial)
}

fn present_ports() -> String {
    let ports = SerialPort::available_ports().unwrap_or_default();
    let names: Vec<_> = ports.iter().map(|port| port.to_string_lossy()).collect();
    match names.is_empty() {
        true => String::new(),
        false => format!(" (this computer has {})", names.join(", ")),
    }
}

fn apply(config: &LineConfig, settings: &mut Settings) -> io::Result<()> {
    settings.set_raw();
    settings.set_baud_rate(config.baud)?;
    settings.set_char_size(match config.bits {
        5 => CharSize::Bits5,
        6 => CharSize::Bits6,
        7 => CharSize::Bits7,
        _ => CharSize::Bits8,
    });
    settings.set_stop_bits(match config.stop_bits {
        2 => StopBits::Two,
        _ => StopBits::One,
    });
    settings.set_parity(match config.parity {
        Parity::None => serial2::Parity::None,
        Parity::Even => serial2::Parity::Even,
        Parity::Odd => serial2::Parity::Odd,
    });
    settings.set_flow_control(match config.flow {
        Flow::None => FlowControl::None,
        Flow::RtsCts => FlowControl::RtsCts,
        Flow::XonXoff => FlowControl::XonXoff,
    });
    Ok(())
}

impl Serial {
    fn configure(&mut self, config: &LineConfig) -> io::Result<()> {
        let mut settings = self.port.get_configuration()?;
        apply(config, &mut settings)?;
        // It has no wire and takes no framing, yet should stand in for a port that does.
        if ports::is_pseudo(&self.port) {
            settings.set_char_size(CharSize::Bits8);
            settings.set_parity(serial2::Parity::None);
        }
        self.drop_held_output();
        self.port.set_configuration(&settings)?;
        ports::mark_garbled_input(&self.port)?;
        self.port.set_read_timeout(TICK)?;
        self.port.set_write_timeout(TICK)
    }

    /// Configuring and closing both wait for the output, which flow control can hold for ever.
    fn drop_held_output(&self) {
        if self.flow != Flow::None {
            // A port that cannot do this has been unplugged, and holds nothing.
            let _ = self.port.discard_output_buffer();
        }
    }
}

impl Medium for Serial {
    fn read_some(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.port.read(buffer)
    }

    fn write_some(&self, bytes: &[u8]) -> io::Result<usize> {
        self.port.write(bytes)
    }

    fn has_input(&self) -> bool {
        ports::has_input(&self.port)
    }

    fn close(&self) {
        self.drop_held_output();
        ports::release(&self.port);
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::pty::{OpenptFlags, openpt};

    use super::*;

    /// A pseudo-terminal keeps neither, so this stops short of the system.
    #[test]
    fn data_bits_and_parity_reach_the_settings() -> io::Result<()> {
        let port = SerialPort::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?);
        let mut settings = port.get_configuration()?;
        for (bits, parity, size, checked) in [
            (5, Parity::Odd, CharSize::Bits5, serial2::Parity::Odd),
            (6, Parity::None, CharSize::Bits6, serial2::Parity::None),
            (7, Parity::Even, CharSize::Bits7, serial2::Parity::Even),
            (8, Parity::None, CharSize::Bits8, serial2::Parity::None),
        ] {
            apply(
                &LineConfig {
                    bits,
                    parity,
                    ..LineConfig::default()
                },
                &mut settings,
            )?;
            assert_eq!(
                (settings.get_char_size()?, settings.get_parity()?),
                (size, checked)
            );
        }
        Ok(())
    }
}
