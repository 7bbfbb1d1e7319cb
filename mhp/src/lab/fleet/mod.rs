//! The fleet: the devices that a lab has accepted, one file for each under `fleet/`.
//!
//! ```no_run
//! use mhp::lab::Lab;
//! use mhp::lab::fleet::Candidate;
//!
//! let lab = Lab::open()?;
//! let oven = lab.fleet().add(Candidate::new("stdio:./oven-driver").location("bay 2"))?;
//!
//! // After its package has been edited:
//! let reload = lab.fleet().reload(&oven.id)?;
//! println!("{reload}");
//! reload.accept()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod add;
mod entry;
mod fingerprint;
mod reload;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

pub use add::Candidate;
pub use entry::Entry;
pub use fingerprint::Fingerprint;
pub use reload::{Change, Reload};

use super::{cannot, stems};
use crate::codec::json;
use crate::os::{durable, sockets};
use crate::package::is_safe_id;
use crate::record::{Error, ErrorKind};

/// The version that each entry states.
const FORMAT: u64 = 1;
const LONGEST_LOCATION: usize = 256;

/// The devices that are recorded in a lab's home. Any number of processes may change it at once.
///
/// [`fleet`](crate::lab::fleet) has an example.
#[derive(Clone, Debug)]
pub struct Fleet {
    home: Arc<Path>,
    timeout: Duration,
}

impl Fleet {
    pub(super) fn new(home: &Path, timeout: Duration) -> Self {
        let home = home.into();
        Self { home, timeout }
    }

    /// Its devices' ids, sorted.
    pub fn ids(&self) -> Result<Vec<String>, Error> {
        stems(&self.folder(), "json")
    }

    /// Whether it has a device with this id.
    pub fn contains(&self, id: &str) -> bool {
        check_id(id).is_ok() && self.file(id).exists()
    }

    /// What it records of a device. Nothing is started or reached.
    pub fn get(&self, id: &str) -> Result<Entry, Error> {
        self.check_contains(id)?;
        let path = self.file(id);
        let damaged = |why: &dyn std::fmt::Display| {
            cannot(
                "read",
                &path,
                format_args!("{why}; remove `{id}`, and add it again"),
            )
        };
        let bytes = fs::read(&path).map_err(|why| cannot("read", &path, why))?;
        let value: Value = serde_json::from_slice(&bytes).map_err(|why| damaged(&why))?;
        if let Some(format) = value["format"].as_u64().filter(|format| *format > FORMAT) {
            let why = format!("it has format {format}, and this mhp reads {FORMAT}; update mhp");
            return Err(cannot("read", &path, why));
        }
        match serde_json::from_value::<Entry>(value).map_err(|why| damaged(&why))? {
            entry if entry.id == id => Ok(entry),
            _ => Err(damaged(&"its id is not its file's name")),
        }
    }

    /// Records where a device stands, over what its package says. None, or an empty one, goes back
    /// to the package's.
    pub fn set_location(&self, id: &str, location: Option<&str>) -> Result<Entry, Error> {
        location.map_or(Ok(()), check_location)?;
        let _lock = self.lock()?;
        let mut entry = self.get(id)?;
        entry.location = location.filter(|it| !it.is_empty()).map(str::to_owned);
        self.write(&entry).map(|()| entry)
    }

    /// Forgets a device. Its package, its methods and its runs stay.
    pub fn remove(&self, id: &str) -> Result<(), Error> {
        let _lock = self.lock()?;
        self.check_contains(id)?;
        let path = self.file(id);
        (fs::remove_file(&path).and_then(|()| durable::sync_dir(&self.folder())))
            .map_err(|why| cannot("remove", &path, why))?;
        _ = fs::remove_dir_all(self.copies(id));
        Ok(())
    }

    pub(super) fn home(&self) -> &Path {
        &self.home
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Where the processes that have this home open keep their sockets and locks.
    pub(super) fn live_folder(&self) -> Result<PathBuf, Error> {
        let folder = self.home.join("live");
        sockets::create_private(&folder).map_err(|why| cannot("create", &folder, why))?;
        Ok(folder)
    }

    fn folder(&self) -> PathBuf {
        self.home.join("fleet")
    }

    fn file(&self, id: &str) -> PathBuf {
        self.folder().join(format!("{id}.json"))
    }

    /// Holds the copy of a device's accepted package, in a folder named by its fingerprint.
    fn copies(&self, id: &str) -> PathBuf {
        self.home.join("accepted").join(id)
    }

    fn check_contains(&self, id: &str) -> Result<(), Error> {
        self.contains(id).then_some(()).ok_or_else(|| {
            let id = json::excerpt(id);
            let message = format!("the fleet has no device `{id}`; `mhp lab list` gives the ids");
            Error::new(ErrorKind::UnknownName, message)
        })
    }

    fn lock(&self) -> Result<File, Error> {
        let folder = self.folder();
        (durable::create_dirs(&folder).and_then(|()| durable::lock(&folder.join(".lock"))))
            .map_err(|why| cannot("lock", &folder, why))
    }

    /// Under the lock.
    fn write(&self, entry: &Entry) -> Result<(), Error> {
        let (path, staging) = (self.file(&entry.id), self.folder().join(".staging"));
        let text =
            serde_json::to_string_pretty(entry).map_err(|why| cannot("write", &path, why))?;
        durable::replace(&path, &staging, (text + "\n").as_bytes())
            .map_err(|why| cannot("write", &path, why))
    }

    /// Writes an entry, with a copy of its package. Under the lock.
    fn accept(&self, entry: &Entry) -> Result<(), Error> {
        let Some(package) = &entry.package else {
            return self.write(entry);
        };
        let copy = self.copies(&entry.id).join(package.digest());
        package.copy_to(&copy)?;
        self.write(entry)?;
        let copies = fs::read_dir(self.copies(&entry.id))
            .into_iter()
            .flatten()
            .flatten();
        for old in copies.filter(|it| it.path() != copy) {
            _ = fs::remove_dir_all(old.path());
        }
        Ok(())
    }
}

pub(super) fn check_id(id: &str) -> Result<(), Error> {
    if !id.is_empty() && is_safe_id(id) {
        return Ok(());
    }
    let id = json::excerpt(id);
    let message = format!("`{id}` cannot be an id; use letters, digits, `-`, `_` and `.`");
    Err(Error::new(ErrorKind::InvalidValue, message))
}

fn check_location(location: &str) -> Result<(), Error> {
    if location.chars().count() <= LONGEST_LOCATION && !location.contains(char::is_control) {
        return Ok(());
    }
    let message = format!("a location is one line of at most {LONGEST_LOCATION} characters");
    Err(Error::new(ErrorKind::InvalidValue, message))
}

pub(super) fn duplicate(id: &str) -> Error {
    let message = format!("the lab already has a device `{id}`; give this one another id");
    Error::new(ErrorKind::InvalidValue, message)
}
