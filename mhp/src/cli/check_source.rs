//! `mhp check-source`: G7, on a declaration's JSON and its pinned Python source.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use crate::codec::json::Bounds;
use crate::controlled::gates::{Claims, MOST_SOURCE_BYTES};
use crate::program::gates::read_at_most;

#[derive(clap::Args)]
pub(super) struct CheckSource {
    /// The declaration, as its driver's `gates --declaration` prints it
    declaration: PathBuf,
    /// A git checkout of the upstream repository; or, with --commit, the one source file
    source: PathBuf,
    /// The commit that the source file was taken from
    #[arg(long)]
    commit: Option<String>,
}

impl CheckSource {
    pub(super) fn run(self) -> io::Result<ExitCode> {
        let text = read_at_most(&self.declaration, Bounds::WIRE.max_bytes)?;
        let named = |why| io::Error::other(format!("{}: {why}", self.declaration.display()));
        let claims = Claims::from_json(&text).map_err(named)?;
        let (commit, source) = match self.commit {
            Some(commit) => (commit, read_at_most(&self.source, MOST_SOURCE_BYTES)?),
            None => checked_out(&self.source, claims.path())?,
        };
        let unexposed = (claims.check_source(&commit, &source)).map_err(io::Error::other)?;
        let mut out = io::stdout();
        writeln!(out, "G7 passed: {} at {commit}", claims.path())?;
        if !unexposed.is_empty() {
            writeln!(out, "not exposed: {}", unexposed.join(", "))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A checkout's commit, and the bytes that `path` has both in it and on disk.
fn checked_out(checkout: &Path, path: &str) -> io::Result<(String, Vec<u8>)> {
    let commit = git(checkout, &["rev-parse", "--verify", "HEAD"])?;
    let commit = String::from_utf8_lossy(&commit).trim().to_owned();
    let committed = git(checkout, &["cat-file", "blob", &format!("{commit}:{path}")])?;
    if read_at_most(&checkout.join(path), MOST_SOURCE_BYTES)? != committed {
        let message = format!("{path} differs from commit {commit}; restore it");
        return Err(io::Error::other(message));
    }
    Ok((commit, committed))
}

fn git(checkout: &Path, args: &[&str]) -> io::Result<Vec<u8>> {
    let mut git = Command::new("git");
    git.arg("-C").arg(checkout).args(args);
    git.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_NO_REPLACE_OBJECTS", "1")]);
    let why = match git.output() {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(why) => why.to_string(),
    };
    Err(io::Error::other(format!(
        "git cannot read {}: {why}; give a checkout, or the source file with --commit",
        checkout.display()
    )))
}
