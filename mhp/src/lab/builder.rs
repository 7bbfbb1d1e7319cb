//! Opening a lab.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::fleet::{check_id, duplicate};
use super::member::{Member, Source};
use super::neighbours::Stay;
use super::run::Run;
use super::site::Site;
use super::{Fleet, Lab, cannot, nonce};
use crate::client::Device;
use crate::record::{Error, ErrorKind};
use crate::rpc::Remote;

/// What a lab is to be opened with. [`Lab::builder`] makes one.
///
/// [`lab`](crate::lab) has an example.
#[must_use = "nothing is opened until `open`"]
pub struct Builder {
    home: Option<PathBuf>,
    name: String,
    timeout: Duration,
    guests: Vec<(String, Source)>,
}

opaque_debug!(Builder);

impl Lab {
    /// Opens the lab in `$MHP_HOME`. No device is started or reached yet.
    pub fn open() -> Result<Self, Error> {
        Self::builder().open()
    }

    /// Prepares to open a lab elsewhere, or with more devices than its fleet.
    pub fn builder() -> Builder {
        let program = std::env::current_exe().unwrap_or_default();
        Builder {
            home: None,
            name: program
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            timeout: Duration::from_secs(30),
            guests: Vec::new(),
        }
    }
}

impl Builder {
    /// Keeps the fleet and the run log in this folder, in place of `$MHP_HOME`.
    pub fn home(mut self, folder: impl Into<PathBuf>) -> Self {
        self.home = Some(folder.into());
        self
    }

    /// Names the lab's own run in the log, in place of the program's name.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// Waits this long for a fleet device's reply, and for a stop's, in place of 30 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.clamp(Duration::from_millis(1), Duration::from_secs(3600));
        self
    }

    /// Adds the device at a target under `id`, for as long as this lab is open.
    pub fn target(mut self, id: impl Into<String>, target: impl Into<Remote>) -> Self {
        self.guests.push((id.into(), Source::Target(target.into())));
        self
    }

    /// Adds a device that is already running under `id`, for as long as this lab is open.
    pub fn device<D>(mut self, id: impl Into<String>, device: &Device<D>) -> Self {
        let target = format!("process:{}-{}", std::process::id(), nonce());
        self.guests
            .push((id.into(), Source::Handle(device.untyped(), target)));
        self
    }

    /// Opens the lab, and listens for a stop from any other process that opens the same home.
    ///
    /// # Errors
    /// If the home folder cannot be used, or two devices have one id.
    pub fn open(self) -> Result<Lab, Error> {
        let home = self.home.map_or_else(crate::os::home, Ok);
        let home = home.map_err(|why| Error::new(ErrorKind::Failed, why))?;
        let home = std::path::absolute(&home).map_err(|why| cannot("use", &home, why))?;
        let fleet = Fleet::new(&home, self.timeout);
        let mut members = BTreeMap::new();
        for (id, source) in self.guests {
            check_id(&id)?;
            if fleet.contains(&id) || members.contains_key(&id) {
                return Err(duplicate(&id));
            }
            members.insert(id.clone(), Arc::new(Member::new(id, source, &fleet)));
        }
        let site = Site::open(fleet, members);
        let run = site.enrol(Run::lasting(site.fleet.home(), &self.name));
        let stay = Arc::new(Stay(site.clone()));
        Ok(Lab { stay, site, run })
    }
}
