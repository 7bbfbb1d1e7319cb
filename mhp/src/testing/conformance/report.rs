//! What the suite found.

use std::fmt;

/// What the conformance suite found. Each entry begins with the name of its capability.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many checks the driver passed.
    pub passed: usize,
    /// What it did wrong.
    pub failures: Vec<String>,
    /// What could not be checked, and why.
    pub gaps: Vec<String>,
}

/// Why a check did not pass.
pub(super) enum Shortfall {
    Failure(String),
    Gap(String),
}

pub(super) type Verdict<T = ()> = Result<T, Shortfall>;

impl From<String> for Shortfall {
    fn from(why: String) -> Self {
        Self::Failure(why)
    }
}

impl From<&str> for Shortfall {
    fn from(why: &str) -> Self {
        Self::Failure(why.into())
    }
}

pub(super) fn require(holds: bool, otherwise: impl fmt::Display) -> Verdict {
    match holds {
        true => Ok(()),
        false => Err(otherwise.to_string().into()),
    }
}

impl Report {
    pub(super) fn record<T>(&mut self, what: impl fmt::Display, verdict: Verdict<T>) -> Option<T> {
        match verdict {
            Ok(found) => {
                self.passed += 1;
                return Some(found);
            }
            Err(Shortfall::Failure(why)) => self.failures.push(format!("{what}: {why}")),
            Err(Shortfall::Gap(why)) => self.gaps.push(format!("{what}: {why}")),
        }
        None
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (passed, failed, gaps) = (self.passed, self.failures.len(), self.gaps.len());
        write!(
            f,
            "conformance: {passed} passed, {failed} failed, {gaps} not checked"
        )?;
        (self.failures.iter()).try_for_each(|failure| write!(f, "\n  FAILED {failure}"))?;
        (self.gaps.iter()).try_for_each(|gap| write!(f, "\n  not checked: {gap}"))
    }
}
