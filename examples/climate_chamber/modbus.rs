//! Modbus TCP, with the register map of a descriptor's `modbus:` block.

use std::collections::HashMap;
use std::net::ToSocketAddrs;
use std::time::Duration;

use mhp::Fault;
use mhp::link::Sdk;
use serde::Deserialize;
use tokio_modbus::client::sync::{Context, Reader, Writer, tcp};
use tokio_modbus::{ExceptionCode, Slave};

const TIMEOUT: Duration = Duration::from_secs(2);
const USUAL_PORT: u16 = 502;

#[derive(Clone, Deserialize)]
pub struct Config {
    /// From `--link`. It wins over `host` and `port`.
    address: Option<String>,
    host: Option<String>,
    port: Option<u16>,
    unit: u8,
    word_order: WordOrder,
    read: HashMap<String, Register>,
    write: HashMap<String, Register>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WordOrder {
    Big,
    Little,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Register {
    reg: u16,
    kind: Table,
    r#type: Option<Encoding>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Table {
    Coil,
    Discrete,
    Holding,
    Input,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Encoding {
    Float32,
}

pub struct Modbus {
    context: Context,
    config: Config,
}

impl Sdk for Modbus {
    type Config = Config;
    const BLOCKS: &[&str] = &["modbus"];

    fn open(config: &Config) -> Result<Self, Fault> {
        let given = config
            .address
            .as_deref()
            .map(|address| address.strip_prefix("tcp://"));
        let place = match (given, &config.host) {
            (Some(Some(place)), _) => place.to_owned(),
            (None, Some(host)) => format!("{host}:{}", config.port.unwrap_or(USUAL_PORT)),
            _ => {
                return Err(Fault::new(
                    "say where the chamber is, with --link tcp://HOST:502",
                ));
            }
        };
        let context = place.to_socket_addrs().and_then(|mut sockets| {
            let socket = sockets.next().ok_or(std::io::ErrorKind::NotFound)?;
            tcp::connect_slave_with_timeout(socket, Slave(config.unit), Some(TIMEOUT))
        });
        let context = context.map_err(|error| {
            Fault::new(format!(
                "cannot reach {place}: {error}; check the address and the cable"
            ))
        })?;
        let config = config.clone();
        Ok(Self { context, config })
    }
}

impl Modbus {
    pub fn readable(&self, name: &str) -> Result<Register, Fault> {
        let register = self.config.read.get(name).copied();
        register.ok_or_else(|| Fault::new(format!("add `{name}` to the package's `modbus.read`")))
    }

    pub fn writable(&self, name: &str) -> Result<Register, Fault> {
        let register = self.config.write.get(name).copied();
        (register.filter(|it| it.kind == Table::Holding && it.r#type == Some(Encoding::Float32)))
            .ok_or_else(|| Fault::new(format!("`modbus.write.{name}` must be a holding float32")))
    }

    pub fn read_flag(&mut self, register: Register) -> Result<bool, Fault> {
        let bits = answered(match register.kind {
            Table::Coil => self.context.read_coils(register.reg, 1),
            Table::Discrete => self.context.read_discrete_inputs(register.reg, 1),
            _ => return Err(Fault::new("its `kind` must be coil or discrete")),
        })?;
        bits.first()
            .copied()
            .ok_or_else(|| Fault::new("the reply holds no bit"))
    }

    pub fn read_number(&mut self, register: Register) -> Result<f32, Fault> {
        let words = answered(match (register.kind, register.r#type) {
            (Table::Holding, Some(_)) => self.context.read_holding_registers(register.reg, 2),
            (Table::Input, Some(_)) => self.context.read_input_registers(register.reg, 2),
            _ => return Err(Fault::new("it must be a holding or input float32")),
        })?;
        let [high, low] = self.in_order(words.as_slice().try_into()?).map(u32::from);
        Ok(f32::from_bits(high << 16 | low))
    }

    pub fn write_number(&mut self, register: Register, value: f32) -> Result<(), Fault> {
        let words = self.in_order([(value.to_bits() >> 16) as u16, value.to_bits() as u16]);
        answered(self.context.write_multiple_registers(register.reg, &words))
    }

    fn in_order(&self, [first, second]: [u16; 2]) -> [u16; 2] {
        match self.config.word_order {
            WordOrder::Big => [first, second],
            WordOrder::Little => [second, first],
        }
    }
}

/// Only some exceptions say that nothing was done. A failure or a gateway's timeout does not.
fn answered<T>(reply: tokio_modbus::Result<T>) -> Result<T, Fault> {
    use ExceptionCode::{IllegalDataAddress, IllegalDataValue, IllegalFunction, ServerDeviceBusy};
    reply?.map_err(|code| match code {
        IllegalFunction | IllegalDataAddress | IllegalDataValue | ServerDeviceBusy => {
            Fault::rejected(format!("the chamber refused: {code}"))
        }
        _ => Fault::new(format!("the chamber failed: {code}")),
    })
}
