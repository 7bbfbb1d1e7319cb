//! Showing how a package has changed, and accepting that.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use serde::Serialize;

use super::{Entry, Fingerprint, Fleet};
use crate::lab::member::claim;
use crate::record::{Error, ErrorKind};

/// A larger file is only said to have changed.
const LARGEST_COMPARED: u64 = 1 << 20;
/// The most pairs of lines that are compared; past it, all lines between the changes are shown.
const MOST_PAIRS: usize = 4 << 20;

/// How one file of a package has changed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its path in the package.
    pub path: String,
    /// `added`, `removed` or `changed`.
    pub how: &'static str,
    /// In a [`Reload`] of a text file, each line that went or came, as `-12 text` or `+12 text`.
    pub lines: Vec<String>,
}

/// A package as it now is, for a person to accept. It displays as what has changed.
///
/// [`fleet`](crate::lab::fleet) has an example.
#[derive(Debug)]
#[must_use = "nothing changes until `accept`"]
pub struct Reload {
    fleet: Fleet,
    id: String,
    package: Option<Fingerprint>,
    changes: Vec<Change>,
}

impl Fleet {
    /// Compares a device's package with the accepted one. Nothing is started or changed.
    pub fn reload(&self, id: &str) -> Result<Reload, Error> {
        let mut reload = Reload {
            fleet: self.clone(),
            id: id.to_owned(),
            package: None,
            changes: Vec::new(),
        };
        if let Some(accepted) = self.get(id)?.package {
            let now = accepted.retake()?;
            let copy = self.copies(id).join(accepted.digest());
            reload.changes = Change::between(&accepted, &now);
            for change in &mut reload.changes {
                let (old, new) = (copy.join(&change.path), now.locate(&change.path));
                let texts = [(old, "added"), (new, "removed")].map(|(file, absent)| {
                    match change.how == absent {
                        true => Some(String::new()),
                        false => text(&file),
                    }
                });
                if let [Some(old), Some(new)] = texts {
                    change.lines = compare(&old, &new);
                }
            }
            reload.package = Some(now);
        }
        Ok(reload)
    }
}

impl Reload {
    /// What has changed, by path.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// Accepts exactly what was shown, and asks the device for its card again. Only a person may.
    ///
    /// A `stdio:` device that is running is not started twice. It keeps its card, and is restarted
    /// at its next use.
    ///
    /// # Errors
    /// If the package has changed again, or the device does not start with it.
    pub fn accept(self) -> Result<Entry, Error> {
        let fleet = &self.fleet;
        let mut reloaded = Entry {
            package: self.package,
            ..fleet.get(&self.id)?
        };
        if !reloaded.changes()?.is_empty() {
            let message = "the package has changed again since it was shown; reload it again";
            return Err(Error::new(ErrorKind::Failed, message));
        }
        match claim(fleet, &self.id, &reloaded.target, std::time::Duration::ZERO) {
            Err(why) if why.kind() == ErrorKind::DeviceBusy => {}
            claim => claim.and_then(|_claim| reloaded.fetch_card(fleet))?,
        }
        let _lock = fleet.lock()?;
        let entry = Entry {
            package: reloaded.package,
            card: reloaded.card,
            ..fleet.get(&self.id)?
        };
        fleet.accept(&entry).map(|()| entry)
    }
}

impl Change {
    pub(super) fn between(old: &Fingerprint, new: &Fingerprint) -> Vec<Self> {
        let paths: BTreeSet<_> = old.files.keys().chain(new.files.keys()).collect();
        let change = |path: &String| {
            let how = match (old.files.get(path), new.files.get(path)) {
                (None, _) => "added",
                (_, None) => "removed",
                (old, new) if old == new => return None,
                _ => "changed",
            };
            let (path, lines) = (path.clone(), Vec::new());
            Some(Self { path, how, lines })
        };
        paths.into_iter().filter_map(change).collect()
    }
}

fn text(file: &Path) -> Option<String> {
    let is_small = file.metadata().ok()?.len() <= LARGEST_COMPARED;
    is_small.then(|| std::fs::read_to_string(file).ok())?
}

/// The lines outside a longest common subsequence.
fn compare(old: &str, new: &str) -> Vec<String> {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let skipped = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[skipped..], &new[skipped..]);
    let tail = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let (old, new) = (&old[..old.len() - tail], &new[..new.len() - tail]);
    let width = new.len() + 1;
    let mut common = Vec::new();
    if old.len().saturating_mul(new.len()) <= MOST_PAIRS {
        common.resize((old.len() + 1) * width, 0u32);
        for (i, j) in (0..old.len())
            .rev()
            .flat_map(|i| (0..new.len()).rev().map(move |j| (i, j)))
        {
            common[i * width + j] = match old[i] == new[j] {
                true => common[(i + 1) * width + j + 1] + 1,
                false => common[(i + 1) * width + j].max(common[i * width + j + 1]),
            };
        }
    }
    let common = |i: usize, j: usize| common.get(i * width + j).copied().unwrap_or(0);
    let (mut i, mut j, mut lines) = (0, 0, Vec::new());
    while i < old.len() || j < new.len() {
        if old.get(i) == new.get(j) {
            (i, j) = (i + 1, j + 1);
        } else if j == new.len() || (i < old.len() && common(i + 1, j) >= common(i, j + 1)) {
            lines.push(format!("-{} {}", skipped + i + 1, old[i]));
            i += 1;
        } else {
            lines.push(format!("+{} {}", skipped + j + 1, new[j]));
            j += 1;
        }
    }
    lines
}

impl fmt::Display for Reload {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use crate::lab::printable;
        self.changes.iter().try_for_each(|change| {
            writeln!(f, "{} {}", change.how, printable(&change.path))?;
            (change.lines.iter()).try_for_each(|line| writeln!(f, "  {}", printable(line)))
        })
    }
}
