//! Reaching the device, and looking names up in its descriptor.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use super::report::{Exit, Report};
use super::values::{read_file, seconds};
use crate::client::{Device, Untyped};
use crate::codec::did_you_mean;
use crate::lab::Lab;
use crate::package::{Section, Tier};
use crate::record::{Error, ErrorKind};
use crate::rpc::Remote;

#[derive(clap::Args)]
pub(super) struct Target {
    #[arg(
        help = "The device: a fleet id, a URL such as http://127.0.0.1:8765, or 'stdio:COMMAND'"
    )]
    pub(super) target: String,
    /// Print one line of JSON, for a program
    #[arg(long, global = true, display_order = 100)]
    pub(super) json: bool,
    /// The file that holds the device's token [default: $MHP_TOKEN]
    #[arg(long, global = true, value_name = "FILE", display_order = 101)]
    token_file: Option<PathBuf>,
    /// Trust the certificates in this PEM file, in place of the public authorities
    #[arg(long, global = true, value_name = "FILE", display_order = 102)]
    ca_file: Option<PathBuf>,
    /// How long to wait for each reply. It does not limit a job
    #[arg(long, global = true, value_name = "SECONDS", display_order = 103)]
    #[arg(default_value = "30", value_parser = seconds)]
    timeout: Duration,
}

/// A device's full description.
pub(super) struct Description(pub(super) Value);

impl Target {
    pub(super) fn remote(&self) -> Result<Remote, Report> {
        let mut remote = Remote::new(&self.target).timeout(self.timeout);
        if let Some(file) = &self.token_file {
            remote = remote.token(read_file(file)?.trim());
        }
        if let Some(file) = &self.ca_file {
            remote = remote.ca_file(file);
        }
        Ok(remote)
    }

    pub(super) fn connect(&self) -> Result<Device<Untyped>, Report> {
        let has_fleet = || crate::os::home().is_ok_and(|home| home.join("fleet").exists());
        if !self.target.contains(':') && has_fleet() {
            return self.connect_in_lab();
        }
        Device::connect(self.remote()?).map_err(|error| match error.kind() {
            ErrorKind::InvalidParams => Report::error(Exit::Usage, &error),
            _ => Report::error(Exit::Failed, &error),
        })
    }

    fn connect_in_lab(&self) -> Result<Device<Untyped>, Report> {
        if self.token_file.is_some() || self.ca_file.is_some() {
            let fix = "the fleet keeps a device's --token-file and --ca-file; leave them out";
            return Err(Report::usage(fix));
        }
        let lab = Lab::builder().name("mhp").timeout(self.timeout).open();
        (lab.and_then(|lab| lab.device(&self.target))).map_err(|error| match error.kind() {
            ErrorKind::UnknownName => Report::error(Exit::Usage, &error),
            _ => error.into(),
        })
    }

    pub(super) fn connect_and_describe(&self) -> Result<(Device<Untyped>, Description), Report> {
        let device = self.connect()?;
        let description = Description(device.describe(Tier::Full)?);
        Ok((device, description))
    }
}

impl Description {
    pub(super) fn entries(&self, section: Section) -> &[Value] {
        self.0[section.key()].as_array().map_or(&[], Vec::as_slice)
    }

    pub(super) fn entry(&self, section: Section, name: &str) -> Option<&Value> {
        self.entries(section).iter().find(|it| it["name"] == name)
    }

    /// Not every device suggests a name itself.
    pub(super) fn require(&self, section: Section, name: &str) -> Result<&Value, Error> {
        self.entry(section, name).ok_or_else(|| {
            let uses = [
                (Section::Signals, "it is a signal, for `mhp read`"),
                (Section::Settings, "it is a setting, for `mhp write`"),
                (Section::Actions, "it is an action, for `mhp invoke`"),
            ];
            let elsewhere = uses.iter().find(|it| self.entry(it.0, name).is_some());
            let names = self.entries(section).iter();
            let hint = match elsewhere {
                Some((_, hint)) => (*hint).to_owned(),
                None => did_you_mean(name, names.filter_map(|entry| entry["name"].as_str())),
            };
            let kind = section.key().trim_end_matches('s');
            let message = format!("no {kind} `{name}`; {hint}");
            Error::new(ErrorKind::UnknownName, message)
        })
    }
}
