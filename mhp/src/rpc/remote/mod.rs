//! The typed handle's backend for a device in another process.

mod agreement;
mod effect;
mod foreign;
#[cfg(feature = "http-client")]
mod http;
mod identity;
mod inbox;
mod lease;
mod session;
mod stdio;
mod wire;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::client::{Device, Untyped};
use crate::driver::{Descriptor, Driver};
use crate::package::Tier;
use crate::record::{Error, ErrorKind};
use inbox::Inbox;
use session::Session;
use wire::{Transport, Wire};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// Where a device is, and how to reach it. Text converts into one with the defaults.
///
/// ```no_run
/// use std::time::Duration;
///
/// use mhp::{Device, Remote};
/// use mhp_fixtures::pump::Pump;
///
/// let child = Remote::new("stdio:mhp-sim pump").timeout(Duration::from_secs(5));
/// let pump = Device::<Pump>::connect(child)?;
/// println!("{} doses so far", pump.read(Pump::DOSES)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use = "nothing is reached until `Device::connect`"]
pub struct Remote {
    target: String,
    token: Option<String>,
    ca_file: Option<PathBuf>,
    timeout: Duration,
    folder: Option<PathBuf>,
}

impl Remote {
    /// `target` is `stdio:<command>`, or a URL such as `http://127.0.0.1:8765`.
    pub fn new(target: impl Into<String>) -> Self {
        Self {
            target: target.into(),
            token: None,
            ca_file: None,
            timeout: DEFAULT_TIMEOUT,
            folder: None,
        }
    }

    /// Presents this bearer token, in place of `$MHP_TOKEN`.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// Trusts the certificates in this PEM file, in place of the public authorities.
    pub fn ca_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.ca_file = Some(file.into());
        self
    }

    /// Waits this long for each reply, in place of 30 seconds. It does not limit a job.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout.min(LONGEST_TIMEOUT);
        self
    }

    /// Starts a `stdio:` command in this folder, in place of the current one.
    pub fn current_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folder = Some(folder.into());
        self
    }

    /// The target, as it was given.
    pub(crate) fn target(&self) -> &str {
        &self.target
    }

    fn open<D>(self, expected: Option<Descriptor>) -> Result<Device<D>, Error> {
        let inbox = Arc::new(Inbox::default());
        let wire = Wire::new(self.transport(&inbox)?, self.timeout);
        Session::start(wire, inbox, expected).map(Device::over)
    }

    /// Sends a stop to a server that does not answer, which reads it if it wakes.
    #[cfg(feature = "http-client")]
    pub(crate) fn leave_stop(&self, reason: &str) -> bool {
        let stop = serde_json::json!({"reason": session::brief(reason)});
        http::Http::new(self, &Arc::default()).is_ok_and(|http| {
            let answer = Wire::new(Box::new(http), self.timeout).call(crate::record::STOP, &stop);
            !matches!(answer, Err(wire::Failure::NotSent(_)))
        })
    }

    fn transport(&self, inbox: &Arc<Inbox>) -> Result<Box<dyn Transport>, Error> {
        match self.target.split_once(':') {
            Some(("stdio", command)) => Ok(Box::new(stdio::Stdio::start(
                command,
                self.folder.as_deref(),
                inbox,
            )?)),
            #[cfg(feature = "http-client")]
            Some(("http" | "https", _)) => Ok(Box::new(http::Http::new(self, inbox)?)),
            #[cfg(not(feature = "http-client"))]
            Some(("http" | "https", _)) => Err(bad_target(
                "this program cannot reach a URL; build it with mhp's `http-client` feature",
            )),
            _ => Err(bad_target(format!(
                "`{}` is no target; give `stdio:<command>`, or a URL such as \
                 http://127.0.0.1:8765",
                self.target
            ))),
        }
    }
}

fn bad_target(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidParams, message)
}

impl<T: AsRef<str>> From<T> for Remote {
    fn from(target: T) -> Self {
        Self::new(target.as_ref())
    }
}

/// The token is left out.
impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Remote").field("target", &self.target)).finish_non_exhaustive()
    }
}

/// A driver whose bindings can be had without its instrument.
#[diagnostic::on_unimplemented(
    message = "`connect` cannot make a `{Self}` to read its bindings",
    note = "derive `Default` for it, or give one to `Device::connect_as`"
)]
pub trait Expectation {
    fn expected() -> Option<Descriptor>;
}

#[diagnostic::do_not_recommend]
impl<D: Driver + Default> Expectation for D {
    fn expected() -> Option<Descriptor> {
        Some(D::default().bindings().descriptor().clone())
    }
}

#[diagnostic::do_not_recommend]
impl Expectation for Untyped {
    fn expected() -> Option<Descriptor> {
        None
    }
}

impl<D: Driver> Device<D> {
    /// Reaches a device in a child process or over HTTP, and checks that it has what `D` binds.
    /// `D` is a driver that is `Default`, or [`Untyped`], which takes any device.
    ///
    /// # Errors
    /// If the device does not answer, or with every way in which it differs from `D`.
    pub fn connect(target: impl Into<Remote>) -> Result<Self, Error>
    where
        D: Expectation,
    {
        target.into().open(D::expected())
    }

    /// The same as [`connect`](Self::connect), with the bindings of this driver. It is never run.
    ///
    /// # Errors
    /// If the device does not answer, or with every way in which it differs from `driver`.
    pub fn connect_as(driver: &D, target: impl Into<Remote>) -> Result<Self, Error> {
        target
            .into()
            .open(Some(driver.bindings().descriptor().clone()))
    }
}

impl Device<Untyped> {
    /// The same device, with the same one `Control`, by the keys of `D`.
    ///
    /// # Errors
    /// With every way in which the device differs from `D`.
    pub fn typed<D: Driver + Expectation>(&self) -> Result<Device<D>, Error> {
        if let Some(expected) = D::expected() {
            agreement::check(&expected, &self.describe(Tier::Full)?)?;
        }
        Ok(Device::sharing(self.shared.clone()))
    }
}
