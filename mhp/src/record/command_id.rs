//! The name of one effect.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Error, ErrorKind};

/// Names one request for an effect. The device issues it, and never issues it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CommandId {
    /// Drawn at random each time the device starts.
    pub(crate) boot: u64,
    pub(crate) serial: u64,
}

impl fmt::Display for CommandId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cmd_{:x}_{}", self.boot, self.serial)
    }
}

impl FromStr for CommandId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (boot, serial) = text.strip_prefix("cmd_")?.split_once('_')?;
            Some(Self {
                boot: u64::from_str_radix(boot, 16).ok()?,
                serial: serial.parse().ok()?,
            })
        };
        parse().ok_or_else(|| {
            let message = "this is no command id of a device; get one from commands/open";
            Error::new(ErrorKind::InvalidParams, message)
        })
    }
}

impl Serialize for CommandId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for CommandId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}
