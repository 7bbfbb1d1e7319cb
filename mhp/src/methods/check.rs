//! Finds everything wrong with a `methods/` folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file;
use super::id::{self, HISTORY, Id, RECORD, RUNS};
use super::index::entries;
use super::record::Status;
use super::store::{NO_METHODS, check_action};
use crate::record::Error;

/// Something in a `methods/` folder that breaks the rules.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The file or folder, starting with the root that was checked.
    pub path: PathBuf,
    /// The cause and the fix.
    pub message: String,
    /// The line, counted from 1.
    pub line: Option<usize>,
}

/// Checks the layout of the folder `root` and every record in it. A missing folder is fine.
///
/// `gate` is given the action and parameters of each active method, since limits may have tightened
/// after it was saved.
pub fn check_folder(
    root: &Path,
    method_driven: &[String],
    gate: impl FnMut(&str, &Value) -> Result<(), Error>,
) -> Vec<Problem> {
    let mut checker = Checker {
        method_driven,
        gate,
        problems: Vec::new(),
    };
    checker.root(root);
    checker.problems
}

struct Checker<'a, G> {
    method_driven: &'a [String],
    gate: G,
    problems: Vec<Problem>,
}

impl<G: FnMut(&str, &Value) -> Result<(), Error>> Checker<'_, G> {
    fn report(&mut self, path: &Path, line: Option<usize>, message: impl Into<String>) {
        let (path, message) = (path.to_owned(), message.into());
        self.problems.push(Problem {
            path,
            message,
            line,
        });
    }

    fn names(&mut self, dir: &Path, wanted: fn(&str) -> bool) -> BTreeSet<String> {
        entries(dir, wanted).unwrap_or_else(|cause| {
            self.report(dir, None, format!("could not read the folder: {cause}"));
            BTreeSet::new()
        })
    }

    fn root(&mut self, root: &Path) {
        if !root.exists() {
            return;
        }
        if self.method_driven.is_empty() {
            let fix = "mark one with `methods: true`, or remove the folder";
            return self.report(root, None, format!("{NO_METHODS}; {fix}"));
        }
        if !root.is_dir() {
            return self.report(root, None, "`methods` must be a folder; rename this file");
        }
        for name in self.names(root, |name| name != "README.md" && !name.starts_with('.')) {
            let path = root.join(&name);
            match id::check_project(&name) {
                _ if !path.is_dir() => {
                    self.report(
                        &path,
                        None,
                        "only project folders and README.md belong here; move it",
                    );
                }
                Err(message) => self.report(&path, None, message),
                Ok(()) => self.project(&path, &name),
            }
        }
    }

    fn project(&mut self, dir: &Path, project: &str) {
        for file in self.names(dir, |file| {
            !file.ends_with(HISTORY) && !file.ends_with(RUNS)
        }) {
            let path = dir.join(&file);
            match file.strip_suffix(RECORD).map(|name| Id::new(project, name)) {
                Some(Ok(id)) => self.record(&path, id),
                Some(Err(message)) => self.report(&path, None, message),
                None => {
                    let message = format!(
                        "a method's files end in {RECORD}, {HISTORY} or {RUNS}; rename or move it"
                    );
                    self.report(&path, None, message);
                }
            }
        }
    }

    fn record(&mut self, path: &Path, id: Id<'_>) {
        let text = match file::read(path) {
            Ok(text) => text,
            Err(cause) => return self.report(path, None, format!("could not read it: {cause}")),
        };
        match file::decode(&text, id) {
            Err(flaws) => {
                for flaw in flaws {
                    self.report(path, flaw.line, flaw.message);
                }
            }
            Ok(record) => {
                if let Err(message) = check_action(&record.action, self.method_driven) {
                    self.report(path, file::line_of(&text, "action"), message);
                } else if record.status == Status::Active
                    && let Err(refusal) = (self.gate)(&record.action, &record.params)
                {
                    let message = format!("the device would refuse this method: {refusal}");
                    self.report(path, file::line_of(&text, "params"), message);
                }
            }
        }
    }
}
