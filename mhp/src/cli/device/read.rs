//! `mhp read`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Task;
use super::report::{Exit, Report};
use super::target::{Description, Target};
use super::text::{plain, table};
use crate::client::{Device, Untyped};
use crate::package::Section;
use crate::record::{Error, ErrorKind};

#[derive(clap::Args)]
pub(in crate::cli) struct Read {
    /// The signals [default: all that reading does not clear]
    #[arg(value_name = "SIGNAL")]
    names: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Readings {
    pub(super) values: Map<String, Value>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) errors: BTreeMap<String, String>,
}

impl Task for Read {
    fn run(self, target: &Target) -> Result<Report, Report> {
        let (device, description) = target.connect_and_describe()?;
        let readings = self.take(&device, &description)?;
        let report = Report::done(&readings, readings.render(&description));
        if readings.errors.is_empty() {
            return Ok(report);
        }
        let errors = readings.errors.values().map(|why| format!("error: {why}"));
        Ok(report.falling_short(Exit::Failed, errors.collect::<Vec<_>>().join("\n")))
    }
}

impl Read {
    pub(super) fn covers(&self, signal: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| name == signal)
    }

    /// One signal that fails does not hide the others, which reading may have cleared.
    pub(super) fn take(
        &self,
        device: &Device<Untyped>,
        description: &Description,
    ) -> Result<Readings, Error> {
        if self.names.is_empty() {
            let all = serde_json::from_value(device.query("signals/read", json!({}))?);
            return all.map_err(|why| {
                Error::new(ErrorKind::Failed, format!("the device's readings: {why}"))
            });
        }
        for name in &self.names {
            description.require(Section::Signals, name)?;
        }
        let mut readings = Readings::default();
        for name in self.names.iter().collect::<BTreeSet<_>>() {
            match device.read_named(name) {
                Ok(value) => _ = readings.values.insert(name.clone(), value),
                Err(error) => _ = readings.errors.insert(name.clone(), error.to_string()),
            }
        }
        Ok(readings)
    }
}

impl Readings {
    /// In the descriptor's order.
    pub(super) fn render(&self, description: &Description) -> String {
        let signals = description.entries(Section::Signals).iter();
        let rows = signals.filter_map(|signal| {
            let name = plain(&signal["name"]);
            let value = match self.values.get(&name) {
                Some(Value::Null) => "null".to_owned(),
                Some(value) => plain(value),
                None => self.errors.get(&name).map(|_| "unreadable".to_owned())?,
            };
            Some([name, value, plain(&signal["unit"])])
        });
        table(["SIGNAL", "VALUE", "UNIT"], rows)
    }
}
