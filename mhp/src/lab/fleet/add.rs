//! Taking a device into the fleet.

use std::env;
use std::path::{Path, PathBuf};

use super::entry::{command, split_flag};
use super::{Entry, FORMAT, Fingerprint, Fleet, check_id, check_location, duplicate};
use crate::lab::cannot;
use crate::lab::member::is_child;
use crate::record::{Error, ErrorKind};

const SIMULATOR: &str = "mhp-sim";

/// A device that is to be added to the fleet.
///
/// [`fleet`](crate::lab::fleet) has an example.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is added until `Fleet::add`"]
pub struct Candidate {
    /// The instrument's name, for a simulator.
    target: String,
    is_simulated: bool,
    id: Option<String>,
    location: Option<String>,
    package: Option<PathBuf>,
    token_file: Option<PathBuf>,
    ca_file: Option<PathBuf>,
}

impl Candidate {
    /// The device at `stdio:<command>` or at a URL.
    pub fn new(target: impl Into<String>) -> Self {
        let target = target.into();
        Self {
            target,
            ..Self::default()
        }
    }

    /// An instrument of `mhp-sim`, which is looked for beside this program and then on the path.
    /// Its latch and its methods are kept in the lab's home.
    pub fn simulated(instrument: impl Into<String>) -> Self {
        Self {
            is_simulated: true,
            ..Self::new(instrument)
        }
    }

    /// Gives it this id, in place of its card's.
    pub fn id(mut self, id: impl Into<String>) -> Self {
        self.id = Some(id.into());
        self
    }

    /// Says where it stands.
    pub fn location(mut self, location: impl Into<String>) -> Self {
        self.location = Some(location.into());
        self
    }

    /// Watches this package, in place of the one that its command names.
    pub fn package(mut self, folder: impl Into<PathBuf>) -> Self {
        self.package = Some(folder.into());
        self
    }

    /// Presents the bearer token in this file, in place of `$MHP_TOKEN`.
    pub fn token_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.token_file = Some(file.into());
        self
    }

    /// Trusts the certificates in this PEM file.
    pub fn ca_file(mut self, file: impl Into<PathBuf>) -> Self {
        self.ca_file = Some(file.into());
        self
    }
}

impl Fleet {
    /// Reaches a device for its card, and records it with its package as that now is.
    ///
    /// A `stdio:` target starts a program, so only a person may choose one.
    ///
    /// # Errors
    /// If it cannot be reached, or its id or its target is already in the fleet.
    pub fn add(&self, candidate: Candidate) -> Result<Entry, Error> {
        candidate
            .location
            .as_deref()
            .map_or(Ok(()), check_location)?;
        candidate.id.as_deref().map_or(Ok(()), check_id)?;
        let target = match candidate.is_simulated {
            true => self.simulator(&candidate.target, candidate.id.as_deref())?,
            false => candidate.target,
        };
        let absolute = |path: &Path| path.canonicalize().map_err(|why| cannot("find", path, why));
        let locate = |path: Option<PathBuf>| path.as_deref().map(absolute).transpose();
        let has_folder = is_child(&target) && !candidate.is_simulated;
        let package = locate(
            candidate
                .package
                .or_else(|| named_package(&target).filter(|_| has_folder)),
        )?;
        let folder = locate(has_folder.then(|| ".".into()))?;
        // Not resolved, so that a link which is pointed elsewhere shows as a change.
        let overlay = (folder.as_ref().zip(named_overlay(&target))).map(|(at, it)| at.join(it));
        let is_watched = package.is_some() || overlay.is_some();
        let take = || Fingerprint::take(package.as_deref(), overlay.as_deref());
        let mut entry = Entry {
            format: FORMAT,
            id: candidate.id.unwrap_or_default(),
            target,
            folder,
            token_file: locate(candidate.token_file)?,
            ca_file: locate(candidate.ca_file)?,
            location: candidate.location,
            package: is_watched.then(take).transpose()?,
            card: Default::default(),
        };
        self.check_is_new(&entry)?;
        drop(self.lock()?);
        entry.fetch_card(self)?;
        if entry.id.is_empty() {
            entry.id = (entry.card.get("id").and_then(|id| id.as_str()))
                .unwrap_or_default()
                .into();
            check_id(&entry.id)?;
        }
        let _lock = self.lock()?;
        self.check_is_new(&entry)?;
        self.accept(&entry).map(|()| entry)
    }

    /// One instrument under two ids would have two `Control`s.
    fn check_is_new(&self, entry: &Entry) -> Result<(), Error> {
        if self.contains(&entry.id) {
            return Err(duplicate(&entry.id));
        }
        let is_same = |other: &Entry| other.target == entry.target && other.folder == entry.folder;
        let mut others = self.ids()?.into_iter().filter_map(|id| self.get(&id).ok());
        others.find(is_same).map_or(Ok(()), |other| {
            let message = format!("the fleet already has this target, as `{}`", other.id);
            Err(Error::new(ErrorKind::InvalidValue, message))
        })
    }

    fn simulator(&self, instrument: &str, id: Option<&str>) -> Result<String, Error> {
        check_id(instrument)?;
        let beside = env::current_exe()
            .ok()
            .and_then(|it| Some(it.parent()?.to_owned()));
        let path = env::var_os("PATH").unwrap_or_default();
        let program = (beside.into_iter().chain(env::split_paths(&path)))
            .map(|folder| folder.join(SIMULATOR))
            .find(|program| program.is_absolute() && program.is_file());
        let program = program.ok_or_else(|| {
            let message = format!(
                "{SIMULATOR} is neither beside this program nor on the path; install it with \
                 `cargo install --path mhp-fixtures`"
            );
            Error::new(ErrorKind::Failed, message)
        })?;
        let state = self.home.join("simulators").join(id.unwrap_or(instrument));
        let (program, state) = (program.to_string_lossy(), state.to_string_lossy());
        Ok(format!(
            "stdio:{}",
            shell_words::join([&program, instrument, "--state", &state])
        ))
    }
}

/// The last argument of a command that is a package's folder.
fn named_package(target: &str) -> Option<PathBuf> {
    let words = command(target)?;
    let mut folders = words
        .iter()
        .skip(1)
        .rev()
        .map(|word| PathBuf::from(split_flag(word).1));
    folders.find(|folder| folder.join("DEVICE.md").is_file())
}

/// The file after a command's `--overlay`.
fn named_overlay(target: &str) -> Option<String> {
    let mut words = command(target)?.into_iter();
    let flag = words.find(|word| word == "--overlay" || word.starts_with("--overlay="))?;
    (flag.strip_prefix("--overlay=").map(str::to_owned)).or_else(|| words.next())
}
