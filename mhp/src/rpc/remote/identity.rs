//! Which device answers at a target, and whether it is still that one after a restart.

use std::sync::Arc;

use serde_json::json;

use super::agreement;
use super::wire::Wire;
use crate::driver::Descriptor;
use crate::record::{Error, ErrorKind};

/// What a session relies on for as long as it lasts.
#[derive(PartialEq)]
pub(super) struct Identity {
    pub(super) device: Arc<str>,
    /// It issues command ids and observes its stops.
    pub(super) is_native: bool,
    pub(super) watchdog_s: Option<f64>,
}

impl Identity {
    /// Asks the device who it is, and checks it against the bindings if there are any.
    pub(super) fn ask(wire: &Wire, expected: Option<&Descriptor>) -> Result<Self, Error> {
        let hello = json!({"clientInfo": {"name": "mhp", "version": env!("CARGO_PKG_VERSION")}});
        // A one-shot stop waits behind this, so one lost frame must not cost it.
        let answer = wire.insist("initialize", &hello)?;
        let Some(device) = answer["device"]["id"].as_str() else {
            let message = "the target names no device when it is initialized; is it a directory?";
            return Err(Error::new(ErrorKind::NotSupported, message));
        };
        if let Some(expected) = expected {
            let description = wire.call("device/describe", &json!({"detail": "full"}))?;
            agreement::check(expected, &description)?;
        }
        let has = &answer["capabilities"];
        Ok(Self {
            device: device.into(),
            is_native: has["commandIds"] == true && has["observedStop"] == true,
            watchdog_s: has["watchdog_s"].as_f64().filter(|seconds| *seconds > 0.0),
        })
    }

    /// Whatever listens at the target after a restart may be another instrument.
    pub(super) fn confirm(&self, wire: &Wire, expected: Option<&Descriptor>) -> Result<(), Error> {
        let now = Self::ask(wire, expected)?;
        if now == *self {
            return Ok(());
        }
        let message = format!(
            "the target has restarted as `{}`, which is not `{}` as it was; connect again",
            now.device, self.device
        );
        Err(Error::new(ErrorKind::Failed, message))
    }
}
