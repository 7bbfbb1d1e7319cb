//! What the fleet records of one device.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::fingerprint::OVERLAY;
use super::{Change, Fingerprint, Fleet};
use crate::client::{Device, Untyped};
use crate::lab::cannot;
use crate::package::Tier;
use crate::record::{Error, ErrorKind};
use crate::rpc::Remote;

const MOST_NAMED_CHANGES: usize = 5;

/// One device of the fleet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Entry {
    pub(super) format: u64,
    /// Its id in this lab.
    pub id: String,
    /// `stdio:<command>` or a URL.
    pub target: String,
    /// Where a `stdio:` command is started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    /// Holds the bearer token for a URL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token_file: Option<PathBuf>,
    /// Holds the certificates to trust for a URL.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<PathBuf>,
    /// Where it stands, if the lab has said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Its package and overlay as they were accepted, if either is a file on this machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<Fingerprint>,
    pub(super) card: Map<String, Value>,
}

impl Entry {
    /// The card that it gave when it was accepted, under its id and location in this lab.
    pub fn card(&self) -> Value {
        let mut card = Value::Object(self.card.clone());
        card["id"] = self.id.clone().into();
        if let Some(location) = &self.location {
            card["location"] = location.clone().into();
        }
        card
    }

    /// How its package differs from the accepted one, file by file.
    pub fn changes(&self) -> Result<Vec<Change>, Error> {
        let Some(accepted) = &self.package else {
            return Ok(Vec::new());
        };
        Ok(Change::between(accepted, &accepted.retake()?))
    }

    pub(in crate::lab) fn check_unchanged(&self) -> Result<(), Error> {
        let changes = self.changes()?;
        if changes.is_empty() {
            return Ok(());
        }
        let named = changes.iter().take(MOST_NAMED_CHANGES);
        let named: Vec<_> = named.map(|change| change.path.as_str()).collect();
        let message = format!(
            "the package of `{id}` has changed since it was accepted ({}); a person must review it \
             with `mhp lab reload {id}`",
            named.join(", "),
            id = self.id
        );
        Err(Error::new(ErrorKind::Forbidden, message).with("reason", "package_changed"))
    }

    pub(in crate::lab) fn fingerprint(&self) -> Option<String> {
        self.package.as_ref().map(Fingerprint::digest)
    }

    /// The same device, started from the copy of its accepted package where its command allows.
    pub(in crate::lab) fn as_accepted(&self, fleet: &Fleet) -> Self {
        let mut entry = self.clone();
        let (Some(package), Some(words)) = (&self.package, command(&self.target)) else {
            return entry;
        };
        let copy = fleet.copies(&self.id).join(package.digest());
        let swap = |word: &String| {
            let (flag, value) = split_flag(word);
            let path = self.folder.as_deref().unwrap_or(Path::new("")).join(value);
            let is_overlay = package.overlay.as_ref() == Some(&path);
            let path = path.canonicalize().unwrap_or(path);
            let copied = match is_overlay {
                true => copy.join(OVERLAY),
                false => copy.join(path.strip_prefix(package.folder.as_ref()?).ok()?),
            };
            copied
                .exists()
                .then(|| format!("{flag}{}", copied.display()))
        };
        let words = words
            .iter()
            .map(|word| swap(word).unwrap_or_else(|| word.clone()));
        entry.target = format!("stdio:{}", shell_words::join(words));
        entry
    }

    pub(in crate::lab) fn remote(&self, fleet: &Fleet) -> Result<Remote, Error> {
        let folder = self.folder.as_deref().filter(|folder| folder.is_dir());
        let mut remote = Remote::new(&self.target)
            .timeout(fleet.timeout)
            .current_dir(folder.unwrap_or(fleet.home()));
        if let Some(file) = &self.token_file {
            let token = std::fs::read_to_string(file).map_err(|why| cannot("read", file, why))?;
            remote = remote.token(token.trim());
        }
        if let Some(file) = &self.ca_file {
            remote = remote.ca_file(file);
        }
        Ok(remote)
    }

    /// Reaches the device, just for its card.
    pub(super) fn fetch_card(&mut self, fleet: &Fleet) -> Result<(), Error> {
        let device = Device::<Untyped>::connect(self.remote(fleet)?)?;
        let Value::Object(mut card) = device.describe(Tier::Card)? else {
            return Err(Error::new(
                ErrorKind::Failed,
                "the device's card is no object",
            ));
        };
        card.remove("state");
        self.card = card;
        Ok(())
    }
}

/// The words of a `stdio:` target.
pub(super) fn command(target: &str) -> Option<Vec<String>> {
    shell_words::split(target.strip_prefix("stdio:")?).ok()
}

/// Parts `--flag=` from its value. Any other word is all value.
pub(super) fn split_flag(word: &str) -> (&str, &str) {
    let equals = word.find('=').filter(|_| word.starts_with("--"));
    word.split_at(equals.map_or(0, |at| at + 1))
}
