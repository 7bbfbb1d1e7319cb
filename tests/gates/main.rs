//! G3 and G7: the offline checks of a controlled declaration.

#[cfg(feature = "source-check")]
mod pinned;
mod requests;
mod resolution;
#[cfg(feature = "source-check")]
mod source;

use mhp::controlled::gates::Disagreements;

/// Asserts that a gate failed for one reason, which says `words`.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(verdict: Result<T, Disagreements>, words: &str) {
    let problems = verdict.expect_err(words).0;
    let is_that_one = matches!(&problems[..], [only] if only.contains(words));
    assert!(is_that_one, "expected {words:?}, got {problems:#?}");
}
