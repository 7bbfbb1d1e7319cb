//! One device of an open lab, and the one connection to it.

use std::fs::{File, TryLockError};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

use super::debts::Debts;
use super::fleet::Entry;
use super::underway::Underway;
use super::{Fleet, Route, cannot, sha256};
use crate::client::{Backend, Custody, Device, Untyped};
use crate::record::{Error, ErrorKind, StopReport};
use crate::rpc::Remote;

/// How long a process that is ending gets to let go of a device.
const HANDOVER: Duration = Duration::from_millis(500);

pub(super) enum Source {
    /// With the target that the fleet records.
    Fleet(String),
    Target(Remote),
    /// With a target that tells it from a namesake in another process.
    Handle(Device<Untyped>, String),
}

pub(super) struct Member {
    pub(super) id: String,
    source: Source,
    fleet: Fleet,
    /// It outlives a connection, so that reconnecting forgives no unknown outcome.
    pub(super) custody: Arc<Custody>,
    /// None for a device that ends with this process.
    pub(super) debts: Option<Debts>,
    pub(super) underway: Underway,
    /// Held while a connection is being made, and never while one is used.
    opening: Mutex<()>,
    is_opening: AtomicBool,
    connection: Mutex<Option<Arc<Connection>>>,
    /// The latest connection, which a call in flight keeps alive after `close`.
    latest: Mutex<Weak<Connection>>,
}

pub(super) struct Connection {
    pub(super) device: Device<Untyped>,
    /// Of the package that it was started from.
    fingerprint: Option<String>,
    /// The signals that are sampled during a job.
    pub(super) gauges: OnceLock<Vec<String>>,
    /// Keeps other processes from starting the device. Dropped after it has ended.
    _claim: Option<File>,
}

impl Connection {
    pub(super) fn backend(&self) -> &dyn Backend {
        &*self.device.shared.backend
    }
}

impl Member {
    pub(super) fn new(id: String, source: Source, fleet: &Fleet) -> Self {
        let custody = match &source {
            Source::Handle(device, _) => device.shared.custody.clone(),
            _ => Arc::default(),
        };
        let target = match &source {
            Source::Fleet(target) => Some(target.as_str()),
            Source::Target(remote) => Some(remote.target()),
            Source::Handle(..) => None,
        };
        // A URL is one device under any id. A command may mean another in each folder.
        let debts = target.map(|target| match is_child(target) {
            true => Debts::new(fleet.home(), &format!("{id}\n{target}")),
            false => Debts::new(fleet.home(), target.trim_end_matches('/')),
        });
        Self {
            id,
            source,
            fleet: fleet.clone(),
            custody,
            debts,
            underway: Underway::default(),
            opening: Mutex::default(),
            is_opening: AtomicBool::new(false),
            connection: Mutex::default(),
            latest: Mutex::default(),
        }
    }

    pub(super) fn target(&self) -> &str {
        match &self.source {
            Source::Fleet(target) | Source::Handle(_, target) => target,
            Source::Target(remote) => remote.target(),
        }
    }

    pub(super) fn is_guest(&self) -> bool {
        !matches!(self.source, Source::Fleet(_))
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_opening.load(SeqCst) || self.latest.lock().strong_count() > 0
    }

    pub(super) fn current(&self) -> Option<Arc<Connection>> {
        self.connection.lock().clone()
    }

    fn entry(&self) -> Result<Option<Entry>, Error> {
        (!self.is_guest())
            .then(|| self.fleet.get(&self.id))
            .transpose()
    }

    /// Connects if the package is the accepted one, anew if another has been accepted since.
    pub(super) fn admit(&self) -> Result<Arc<Connection>, Error> {
        if let (Some(connection), Some(entry)) = (self.current(), self.entry()?) {
            entry.check_unchanged()?;
            if connection.fingerprint != entry.fingerprint() {
                if self.underway.has_running() {
                    let message = format!(
                        "`{}` was reloaded, and still runs a job under its old package; wait for \
                         the job, or stop the device",
                        self.id
                    );
                    return Err(Error::new(ErrorKind::DeviceBusy, message));
                }
                self.close();
            }
        }
        self.connect()
    }

    pub(super) fn connect(&self) -> Result<Arc<Connection>, Error> {
        if let Some(connection) = self.current() {
            return Ok(connection);
        }
        let entry = self.entry()?;
        entry.as_ref().map_or(Ok(()), Entry::check_unchanged)?;
        self.open(entry.as_ref(), HANDOVER)
    }

    fn open(&self, entry: Option<&Entry>, patience: Duration) -> Result<Arc<Connection>, Error> {
        let _turn = self.opening.lock();
        if let Some(connection) = self.current() {
            return Ok(connection);
        }
        self.is_opening.store(true, SeqCst);
        let opened = self.dial(entry, patience).map(Arc::new);
        if let Ok(connection) = &opened {
            *self.latest.lock() = Arc::downgrade(connection);
        }
        *self.connection.lock() = opened.as_ref().ok().cloned();
        self.is_opening.store(false, SeqCst);
        opened
    }

    fn dial(&self, entry: Option<&Entry>, patience: Duration) -> Result<Connection, Error> {
        let _claim = claim(&self.fleet, &self.id, self.target(), patience)?;
        let device = match (&self.source, entry) {
            (Source::Handle(device, _), _) => Ok(device.clone()),
            (Source::Target(remote), _) => Device::connect(remote.clone()),
            (Source::Fleet(_), Some(entry)) => entry.remote(&self.fleet).and_then(Device::connect),
            (Source::Fleet(target), None) => Device::connect(target),
        };
        let device = device
            .map_err(|why| Error::new(why.kind(), format!("cannot reach `{}`: {why}", self.id)))?;
        Ok(Connection {
            device,
            fingerprint: entry.and_then(Entry::fingerprint),
            gauges: OnceLock::new(),
            _claim,
        })
    }

    /// Forgets a child that has died, so that the next use starts another.
    pub(super) fn close_if_gone(&self) {
        if self.current().is_some_and(|it| it.backend().is_gone()) {
            self.close();
        }
    }

    pub(super) fn close(&self) {
        let connection = self.connection.lock().take();
        self.underway.abandon(self, connection.as_deref());
    }

    /// Stops the device from this process. `DeviceBusy` says that another process has started it.
    pub(super) fn stop(&self, reason: &str) -> (Route, Result<StopReport, Error>) {
        let latest = self.latest.lock().upgrade();
        if let Some(connection) = latest {
            let report = connection.backend().estop(reason);
            if report.is_ok() || !connection.backend().is_gone() {
                return (Route::Direct, report);
            }
            // Its program has died, and may have left the instrument running.
            drop(connection);
            self.close();
        }
        let is_started = is_child(self.target()) && !self.is_open();
        let route = if is_started {
            Route::Started
        } else {
            Route::Direct
        };
        (route, self.open_and_stop(reason))
    }

    fn open_and_stop(&self, reason: &str) -> Result<StopReport, Error> {
        let entry = self.entry()?;
        #[cfg(feature = "http-client")]
        let _connecting = self.leave_stop_if_slow(entry.as_ref(), reason);
        let connection = match entry {
            Some(entry) if entry.check_unchanged().is_err() => {
                let accepted = entry.as_accepted(&self.fleet);
                // Not kept, since nothing but a stop may use it.
                Arc::new(self.dial(Some(&accepted), Duration::ZERO)?)
            }
            entry => self.open(entry.as_ref(), Duration::ZERO)?,
        };
        connection.backend().estop(reason)
    }

    /// A server that has stalled never gets past the greeting, so it is left a stop to find when it
    /// wakes, unless what this gives is dropped soon.
    #[cfg(feature = "http-client")]
    fn leave_stop_if_slow(
        &self,
        entry: Option<&Entry>,
        reason: &str,
    ) -> Option<impl Sized + use<>> {
        use std::sync::mpsc::{RecvTimeoutError::Timeout, channel};
        let remote = match &self.source {
            _ if is_child(self.target()) => return None,
            Source::Target(remote) => remote.clone(),
            _ => entry?.remote(&self.fleet).ok()?,
        };
        let patience = Duration::from_secs(1).min(self.fleet.timeout() / 2);
        let ((connecting, connected), reason) = (channel::<()>(), reason.to_owned());
        _ = crate::sync::spawn("mhp-lab-stop", move || {
            if connected.recv_timeout(patience) == Err(Timeout) {
                remote.leave_stop(&reason);
            }
        });
        Some(connecting)
    }

    /// Puts the lab's id and location into a description.
    pub(super) fn relabel(&self, description: &mut Value) {
        let identity = match description.get("device").is_some_and(Value::is_object) {
            true => &mut description["device"],
            false => description,
        };
        let Some(identity) = identity.as_object_mut() else {
            return;
        };
        identity.insert("id".into(), self.id.clone().into());
        if let Some(location) = self.entry().ok().flatten().and_then(|it| it.location) {
            identity.insert("location".into(), location.into());
        }
    }
}

pub(super) fn is_child(target: &str) -> bool {
    target.starts_with("stdio:")
}

/// Takes the sole right, among the processes of this home, to run a `stdio:` device.
pub(super) fn claim(
    fleet: &Fleet,
    id: &str,
    target: &str,
    patience: Duration,
) -> Result<Option<File>, Error> {
    if !is_child(target) {
        return Ok(None);
    }
    let name = &sha256(format!("{id}\n{target}"))[..16];
    let path = fleet.live_folder()?.join(format!("{name}.lock"));
    let opened = File::open(&path).or_else(|_| File::create(&path));
    let file = opened.map_err(|why| cannot("open", &path, why))?;
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(why)) => return Err(cannot("lock", &path, why)),
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5));
            }
            Err(TryLockError::WouldBlock) => {
                let message = format!(
                    "another process has started `{id}`; end that process, or serve the device \
                     over HTTP to share it"
                );
                return Err(Error::new(ErrorKind::DeviceBusy, message));
            }
        }
    }
}
