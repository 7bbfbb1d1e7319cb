//! The cards of a `methods/` folder, kept in step with the disk.
//!
//! A project is read when a request first needs it. After that, a request rereads only the files
//! that the kernel reports, or, where there is no watch, those whose stamp has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::Path;

use super::file;
use super::id::{self, Id, RECORD};
use super::record::Card;
use crate::os::watch::{self, Change, Identity, Stamp, WatchId, Watcher};

/// Past this many changed files, a project is scanned instead.
const MOST_CHANGED: usize = 4096;

#[derive(Default)]
pub(super) struct Index {
    /// Made on the second request: closing one takes milliseconds, which a one-off need not pay.
    watcher: Option<Watcher>,
    used: bool,
    root: Option<Identity>,
    projects: BTreeMap<String, Project>,
}

/// One project's folder. Files are keyed by their names, which is the order Python lists them in.
#[derive(Default)]
pub(super) struct Project {
    name: String,
    watch: Option<WatchId>,
    files: BTreeMap<String, Entry>,
    by_compound: BTreeMap<String, BTreeSet<String>>,
    /// Files that look like records, but cannot be served.
    damaged: BTreeSet<String>,
    /// Files to look at on the next request: those reported, and those that no watch covers.
    suspect: BTreeSet<String>,
}

struct Entry {
    stamp: Option<Stamp>,
    /// `None` if the file is not a valid method.
    card: Option<Card>,
}

impl Index {
    /// Begins a request, by taking note of what has changed since the last.
    pub(super) fn catch_up(&mut self, root: &Path) {
        if std::mem::replace(&mut self.used, true) && self.watcher.is_none() {
            self.watcher = Watcher::new();
        }
        let identity = fs::metadata(root).ok().map(|root| watch::identity(&root));
        if std::mem::replace(&mut self.root, identity) != identity {
            self.keep_projects(|_| false);
        }
        let Some(watcher) = &self.watcher else { return };
        watcher.drain(|change| {
            for project in self.projects.values_mut() {
                project.note(&change, watcher);
            }
        });
    }

    /// The project called `only`, or all of them, as they are on the disk now.
    pub(super) fn projects(
        &mut self,
        root: &Path,
        only: Option<&str>,
    ) -> io::Result<Vec<&Project>> {
        let is_project = |name: &str| id::check_project(name).is_ok();
        let names = match only {
            Some(name) if is_project(name) && root.join(name).is_dir() => [name.to_owned()].into(),
            Some(_) => BTreeSet::new(),
            None => entries(root, is_project)?,
        };
        self.keep_projects(|name| names.contains(name) || only.is_some_and(|only| only != name));
        for name in &names {
            let project = self
                .projects
                .entry(name.clone())
                .or_insert_with(|| Project {
                    name: name.clone(),
                    ..Project::default()
                });
            project.refresh(root, name, self.watcher.as_ref())?;
        }
        Ok(names
            .iter()
            .filter_map(|name| self.projects.get(name))
            .collect())
    }

    fn keep_projects(&mut self, keep: impl Fn(&str) -> bool) {
        for (_, mut gone) in self.projects.extract_if(.., |name, _| !keep(name)) {
            gone.unwatch(self.watcher.as_ref());
        }
    }
}

impl Project {
    /// The valid methods, or those for one compound.
    pub(super) fn cards(&self, compound: Option<&str>) -> Vec<&Card> {
        let entries: Vec<_> = match compound {
            None => self.files.values().collect(),
            Some(compound) => {
                let files = self.by_compound.get(compound).into_iter().flatten();
                files.filter_map(|file| self.files.get(file)).collect()
            }
        };
        entries
            .iter()
            .filter_map(|entry| entry.card.as_ref())
            .collect()
    }

    /// Its files that cannot be served, as paths under `methods/`.
    pub(super) fn damaged(&self) -> impl Iterator<Item = String> {
        self.damaged
            .iter()
            .map(|file| format!("{}/{file}", self.name))
    }

    fn note(&mut self, change: &Change<'_>, watcher: &Watcher) {
        match *change {
            Change::Entry(id, _) | Change::Lost(id) if self.watch != Some(id) => {}
            Change::Entry(_, file) if !file.ends_with(RECORD) => {}
            Change::Entry(_, file) if self.suspect.len() < MOST_CHANGED => {
                self.suspect.insert(file.to_owned());
            }
            _ => self.unwatch(Some(watcher)),
        }
    }

    fn unwatch(&mut self, watcher: Option<&Watcher>) {
        if let (Some(id), Some(watcher)) = (self.watch.take(), watcher) {
            watcher.forget(id);
        }
    }

    fn refresh(&mut self, root: &Path, project: &str, watcher: Option<&Watcher>) -> io::Result<()> {
        if self.watch.is_none() {
            // Watch first, so that a write during the scan is reported.
            let dir = root.join(project);
            self.watch = watcher.and_then(|watcher| watcher.watch(&dir));
            self.suspect = entries(&dir, |file| file.ends_with(RECORD))
                .inspect_err(|_| self.unwatch(watcher))?;
            self.suspect
                .extend(self.files.keys().chain(&self.damaged).cloned());
        }
        for file in std::mem::take(&mut self.suspect) {
            let name = file.strip_suffix(RECORD).unwrap_or_default();
            if Id::new(project, name).is_ok_and(|id| !self.reload(root, id, &file)) {
                self.suspect.insert(file.clone());
            }
            let is_served = self.files.get(&file).is_some_and(|it| it.card.is_some());
            let path = || root.join(project).join(&file);
            if is_served || file.starts_with('.') || fs::symlink_metadata(path()).is_err() {
                self.damaged.remove(&file);
            } else {
                self.damaged.insert(file);
            }
        }
        Ok(())
    }

    /// Brings one file's entry up to date, and says whether a watch can keep it so.
    fn reload(&mut self, root: &Path, id: Id<'_>, file: &str) -> bool {
        let path = id.path(root, RECORD);
        let (found, covered) = stat(&path);
        let stamp = found.as_ref().and_then(Stamp::settled);
        if stamp.is_some()
            && self
                .files
                .get(file)
                .is_some_and(|known| known.stamp == stamp)
        {
            return covered;
        }
        self.remove(file);
        if found.is_none() {
            return covered;
        }
        let Ok(bytes) = file::read(&path) else {
            return false;
        };
        let card = file::decode(&bytes, id).ok().map(Card::from);
        for compound in card.iter().flat_map(|card| &card.compounds) {
            let files = self.by_compound.entry(compound.clone()).or_default();
            files.insert(file.to_owned());
        }
        self.files.insert(file.to_owned(), Entry { stamp, card });
        covered
    }

    fn remove(&mut self, file: &str) {
        let card = self.files.remove(file).and_then(|entry| entry.card);
        for compound in card.iter().flat_map(|card| &card.compounds) {
            if let Some(files) = self.by_compound.get_mut(compound) {
                files.remove(file);
                if files.is_empty() {
                    self.by_compound.remove(compound);
                }
            }
        }
    }
}

/// The file behind `path`, and whether a watch on its folder would report its changes.
fn stat(path: &Path) -> (Option<Metadata>, bool) {
    match fs::symlink_metadata(path) {
        Ok(link) if watch::has_other_names(&link) => (fs::metadata(path).ok(), false),
        Ok(file) => (Some(file), true),
        Err(error) => (None, error.kind() == ErrorKind::NotFound),
    }
}

/// The wanted names in `dir`; none if it is not a folder.
pub(super) fn entries(dir: &Path, wanted: impl Fn(&str) -> bool) -> io::Result<BTreeSet<String>> {
    match fs::read_dir(dir) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(BTreeSet::new())
        }
        listed => listed?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .filter(|name| name.as_deref().map_or(true, &wanted))
            .collect(),
    }
}
