//! Method ids, and the paths that they stand for.

use std::fmt;
use std::path::{Path, PathBuf};

/// The project of methods that no project owns.
pub(super) const SHARED: &str = "_shared";
pub(super) const RECORD: &str = ".yaml";
pub(super) const HISTORY: &str = ".history.jsonl";
pub(super) const RUNS: &str = ".runs.jsonl";

const RULE: &str =
    "use up to 64 lowercase letters, digits, `.`, `_` or `-`, starting with a letter or digit";

/// A checked `project/name`. Neither part can leave its folder.
#[derive(Clone, Copy)]
pub(super) struct Id<'a> {
    pub(super) project: &'a str,
    pub(super) name: &'a str,
}

impl<'a> Id<'a> {
    /// Reads a full id, or a bare name in `project` (by default the shared one).
    pub(super) fn parse(text: &'a str, project: Option<&'a str>) -> Result<Self, String> {
        match (text.split_once('/'), given(project)) {
            (Some((named, _)), Some(project)) if named != project => Err(format!(
                "method `{text}` names project `{named}`, but project `{project}` was given; drop one"
            )),
            (Some((project, name)), _) => Self::new(project, name),
            (None, project) => Self::new(project.unwrap_or(SHARED), text),
        }
    }

    pub(super) fn new(project: &'a str, name: &'a str) -> Result<Self, String> {
        check_project(project)?;
        if !is_valid(name) {
            return Err(format!("`{name}` is not a valid method id; {RULE}"));
        }
        Ok(Self { project, name })
    }

    /// The method's file with this suffix.
    pub(super) fn path(self, root: &Path, suffix: &str) -> PathBuf {
        root.join(self.project).join([self.name, suffix].concat())
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.project, self.name)
    }
}

/// The wire treats empty text as absent.
pub(super) fn given(text: Option<&str>) -> Option<&str> {
    text.filter(|text| !text.is_empty())
}

pub(super) fn check_project(project: &str) -> Result<(), String> {
    if project == SHARED || is_valid(project) {
        return Ok(());
    }
    Err(format!("`{project}` is not a valid project id; {RULE}"))
}

fn is_valid(id: &str) -> bool {
    let alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    id.len() <= 64
        && id.starts_with(alphanumeric)
        && id.chars().all(|c| alphanumeric(c) || "._-".contains(c))
        && !id.contains("..")
}
