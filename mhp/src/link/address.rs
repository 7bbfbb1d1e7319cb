//! Where an instrument is.

use std::io;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::framed::Framed;
use super::{Connection, LineConfig, Port, serial, tcp};
use crate::codec::did_you_mean;

const FORMS: &str = "tcp://HOST:PORT or serial:/dev/ttyUSB0?baud=9600";

/// The settings that belong to one lab's cable, and so may follow an address.
const OPTIONS: [&str; 8] = [
    "baud",
    "bits",
    "parity",
    "stop_bits",
    "flow",
    "timeout",
    "write_timeout",
    "pace",
];

/// The port of a line that was given no other.
pub(super) enum Address {
    Tcp(String),
    Serial(String),
    /// The driver can still describe itself and make dry runs.
    Missing,
}

impl Address {
    pub(super) fn parse(address: Option<&str>) -> Result<Self, String> {
        let Some(address) = address else {
            return Ok(Self::Missing);
        };
        let has_port = |place: &&str| {
            (place.rsplit_once(':')).is_some_and(|(host, port)| {
                !host.is_empty() && port.parse::<u16>().is_ok_and(|port| port > 0)
            })
        };
        let path = (address.strip_prefix("serial://")).or(address.strip_prefix("serial:"));
        if let Some(place) = address.strip_prefix("tcp://").filter(has_port) {
            Ok(Self::Tcp(place.into()))
        } else if let Some(path) = path.filter(|path| !path.is_empty()) {
            Ok(Self::Serial(path.into()))
        } else {
            Err(format!(
                "{address:?} is not a link's address; write {FORMS}"
            ))
        }
    }
}

impl Port for Address {
    fn open(&self, config: &LineConfig) -> io::Result<Arc<dyn Connection>> {
        match self {
            Self::Tcp(place) => Framed::open(tcp::connect(place, config)?, config),
            Self::Serial(path) => Framed::open(serial::open(path, config)?, config),
            Self::Missing => Err(io::Error::other(format!(
                "the instrument's address is not known; pass --link with {FORMS}"
            ))),
        }
    }
}

/// Leaves `address` as a bare address: made from `port` and `host` if absent, and with the options
/// after its `?` moved over the other keys.
pub(super) fn unfold(keys: &mut Map<String, Value>) -> Result<(), String> {
    let address = match (keys.get("address"), keys.get("host"), keys.get("port")) {
        (Some(Value::String(address)), ..) => address.clone(),
        (Some(_), ..) | (.., None | Some(Value::Null)) => return Ok(()),
        (_, Some(Value::String(host)), Some(Value::Number(port))) => format!("tcp://{host}:{port}"),
        (.., Some(Value::String(port))) if port.starts_with("serial:") || port.contains("://") => {
            port.clone()
        }
        (.., Some(Value::String(path))) => format!("serial:{path}"),
        (.., Some(port)) => {
            return Err(format!(
                "the link's `port` is {port}; give a serial port's name, or a number and a `host`"
            ));
        }
    };
    let (place, options) = address.split_once('?').unwrap_or((&address, ""));
    for option in options.split('&').filter(|option| !option.is_empty()) {
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        if !OPTIONS.contains(&key) {
            let fix = did_you_mean(key, OPTIONS);
            return Err(format!("a link's address has no option `{key}`; {fix}"));
        }
        keys.insert(
            key.into(),
            value.parse().map_or_else(|_| value.into(), Value::Number),
        );
    }
    keys.insert("address".into(), place.into());
    Ok(())
}
