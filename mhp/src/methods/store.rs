//! The store itself, and reading one method from it.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use parking_lot::Mutex;

use super::file;
use super::history::History;
use super::id::{Id, RECORD};
use super::index::Index;
use super::record::Record;
use crate::record::{Error, ErrorKind};

pub(super) const NO_METHODS: &str = "this device declares no method-driven action";

/// A device's methods, kept in its package's `methods/` folder.
///
/// Threads may share a store, and processes a folder. Each request sees every change that was
/// complete when it began, including edits by hand.
///
/// [`methods`](crate::methods) has an example.
pub struct Store {
    pub(super) root: Option<PathBuf>,
    pub(super) method_driven: Vec<String>,
    pub(super) index: Mutex<Index>,
}

impl Store {
    /// A store in the folder `root`, which the first save creates. Reads nothing yet.
    ///
    /// `method_driven` names the actions that run methods. Without a root, nothing can be saved.
    pub fn new(root: Option<PathBuf>, method_driven: Vec<String>) -> Self {
        Self {
            root,
            method_driven,
            index: Mutex::default(),
        }
    }

    /// The current version of a method, or an earlier one.
    ///
    /// `name` is `project/name`, or a bare name in `project` (by default `_shared`).
    pub fn get(
        &self,
        name: &str,
        project: Option<&str>,
        version: Option<u64>,
    ) -> Result<Record, Error> {
        self.require_methods()?;
        let (root, id) = self.locate(name, project)?;
        at_version(root, id, current(root, id)?, version)
    }

    pub(super) fn locate<'a>(
        &self,
        name: &'a str,
        project: Option<&'a str>,
    ) -> Result<(&Path, Id<'a>), Error> {
        let id = Id::parse(name, project).map_err(unknown)?;
        Ok((self.root.as_deref().ok_or_else(|| missing(id))?, id))
    }

    pub(super) fn require_methods(&self) -> Result<(), Error> {
        if self.method_driven.is_empty() {
            let message = format!("{NO_METHODS}; mark one with `methods: true` to keep methods");
            return Err(Error::new(ErrorKind::NotSupported, message).with("capability", "methods"));
        }
        Ok(())
    }

    pub(super) fn writable_root(&self) -> Result<&Path, Error> {
        self.root.as_deref().ok_or_else(|| {
            let message = "this device has nowhere to keep methods; give it a package folder";
            Error::new(ErrorKind::NotSupported, message).with("capability", "methods")
        })
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("root", &self.root)
            .field("method_driven", &self.method_driven)
            .finish_non_exhaustive()
    }
}

/// Reads a method from its file, never from the index: these parameters may be about to run.
pub(super) fn current(root: &Path, id: Id<'_>) -> Result<Record, Error> {
    let bytes = file::read(&id.path(root, RECORD)).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => missing(id),
        _ => failed(format_args!("read method {id}"), &cause),
    })?;
    file::decode(&bytes, id).map_err(|flaws| {
        let flaws = file::describe(&flaws);
        unknown(format!(
            "methods/{id}{RECORD} is not a valid method: {flaws}"
        ))
    })
}

/// `current` itself, or the earlier version asked for.
pub(super) fn at_version(
    root: &Path,
    id: Id<'_>,
    current: Record,
    version: Option<u64>,
) -> Result<Record, Error> {
    let latest = current.version;
    let Some(version) = version.filter(|version| *version != latest) else {
        return Ok(current);
    };
    History { root, id }
        .find(version)
        .map_err(|cause| failed(format_args!("read the history of {id}"), &cause))?
        .ok_or_else(|| {
            unknown(format!(
                "method {id} has no version {version}; its latest is {latest}"
            ))
        })
}

/// Refuses an action that no method may target.
pub(super) fn check_action(action: &str, method_driven: &[String]) -> Result<(), String> {
    if method_driven.iter().any(|driven| driven == action) {
        return Ok(());
    }
    let fix = crate::codec::did_you_mean(action, method_driven.iter().map(String::as_str));
    Err(format!(
        "`{action}` is not an action with `methods: true`; {fix}"
    ))
}

fn missing(id: Id<'_>) -> Error {
    unknown(format!("no method {id}; methods/list shows the saved ones"))
}

fn unknown(message: String) -> Error {
    Error::new(ErrorKind::UnknownName, message)
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidValue, message)
}

pub(super) fn failed(attempt: impl fmt::Display, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Failed, format!("could not {attempt}: {cause}"))
}
