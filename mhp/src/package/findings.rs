//! What is wrong with a package, where, and how to fix it.

use std::fmt;

use serde::Serialize;

/// The most errors, and the most warnings, that are kept.
const MAX_FINDINGS: usize = 500;

/// Whether a [`Finding`] stops a package from loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It does.
    Error,
    /// It does not.
    Warning,
}

/// One thing to fix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Whether it stops the package from loading.
    pub severity: Severity,
    /// The file, unless the mistake is in the driver's own declaration.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<usize>,
    /// The character in that line, from 1.
    pub column: Option<usize>,
    /// The text of that line, cut short if it is very long.
    pub text: Option<String>,
    /// The path of the key, such as `settings.rate.limits.max`.
    pub key: Option<String>,
    /// What is wrong.
    pub cause: String,
    /// What to do about it, unless the cause says so.
    pub fix: Option<String>,
}

impl Finding {
    pub(super) fn new(severity: Severity, cause: impl Into<String>) -> Self {
        Self {
            severity,
            file: None,
            line: None,
            column: None,
            text: None,
            key: None,
            cause: cause.into(),
            fix: None,
        }
    }

    /// For a blank file, as a failed save leaves.
    pub(super) fn emptied() -> Self {
        Self::warning(
            "this file is empty, so nothing that it held applies",
            "restore it, or remove it",
        )
    }

    pub(super) fn error(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..Self::new(Severity::Error, cause)
        }
    }

    pub(super) fn warning(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(cause, fix)
        }
    }

    pub(super) fn in_file(mut self, file: impl Into<String>) -> Self {
        self.file = Some(file.into());
        self
    }

    pub(super) fn at_key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.severity {
            Severity::Error => "error: ",
            Severity::Warning => "warning: ",
        })?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        if let Some(key) = &self.key {
            write!(f, "{key}: ")?;
        }
        f.write_str(&self.cause)?;
        self.fix
            .iter()
            .try_for_each(|fix| write!(f, "\n  fix: {fix}"))
    }
}

/// Everything that one pass found, up to 500 errors and 500 warnings.
#[derive(Clone, Default, PartialEq, Eq, Serialize)]
pub struct Findings(Vec<Finding>);

impl Findings {
    /// One error that belongs to no file.
    pub(crate) fn single(message: impl Into<String>) -> Self {
        Finding::new(Severity::Error, message).into()
    }

    /// Whether any of them is an error.
    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// How many are of this severity.
    pub(crate) fn count(&self, severity: Severity) -> usize {
        self.iter()
            .filter(|finding| finding.severity == severity)
            .count()
    }

    pub(super) fn has_room_for(&self, severity: Severity) -> bool {
        self.count(severity) < MAX_FINDINGS
    }

    /// Keeps them in the order of their files and lines, each once.
    pub(super) fn push(&mut self, finding: Finding) {
        if self.has_room_for(finding.severity) && !self.contains(&finding) {
            let place = (&finding.file, finding.line);
            let index = self.partition_point(|other| (&other.file, other.line) <= place);
            self.0.insert(index, finding);
        }
    }

    /// The warnings, unless there is an error among them.
    pub(super) fn into_result(self) -> Result<Self, Self> {
        if self.has_errors() {
            Err(self)
        } else {
            Ok(self)
        }
    }
}

impl From<Finding> for Findings {
    fn from(finding: Finding) -> Self {
        Self(vec![finding])
    }
}

impl std::ops::Deref for Findings {
    type Target = [Finding];

    fn deref(&self) -> &[Finding] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Findings {
    type Item = &'a Finding;
    type IntoIter = std::slice::Iter<'a, Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, finding) in self.iter().enumerate() {
            write!(f, "{}{finding}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

/// The same as `Display`, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Findings {}
