//! Reading and verifying the log.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{EXTENSION, Ending, Entry, FOLDER, FORMAT, Fact, Request, SEAL};
use crate::codec::json;
use crate::lab::{cannot, sha256};
use crate::record::{Error, ErrorKind};

const LONGEST_LINE: u64 = 16 << 20;
const MOST_FLAWS: usize = 100;

/// The runs that are logged in one home.
///
/// [`log`](crate::lab::log) has an example.
#[derive(Clone, Debug)]
pub struct Runs(PathBuf);

/// One run's log, as far as it can be read.
///
/// [`log`](crate::lab::log) has an example.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Log {
    /// The run's id.
    pub id: String,
    /// Its entries, in order.
    pub entries: Vec<Entry>,
    /// Each place where a line was changed, added or removed, up to 100. None in a sound log.
    pub flaws: Vec<String>,
    /// Its last line was cut short, as by a crash, and is left out.
    pub is_torn: bool,
    /// The hash of its last line, which vouches for all the others.
    pub head: String,
}

impl Runs {
    /// The runs under this home folder.
    pub fn new(home: impl AsRef<Path>) -> Self {
        Self(home.as_ref().join(FOLDER))
    }

    /// Their ids, oldest first.
    pub fn ids(&self) -> Result<Vec<String>, Error> {
        crate::lab::stems(&self.0, EXTENSION)
    }

    /// Reads and verifies the run with this id. Any part of the id that no other has will do, and
    /// `last` is the newest run.
    pub fn read(&self, run: &str) -> Result<Log, Error> {
        let mut ids = self.ids()?;
        let id = match run {
            "last" => ids.pop(),
            _ => {
                ids.retain(|id| id.contains(run));
                ids.pop().filter(|_| ids.is_empty())
            }
        };
        let id = id.ok_or_else(|| {
            let run = json::excerpt(run);
            let message = format!("`{run}` does not name one run; `mhp runs list` gives the ids");
            Error::new(ErrorKind::UnknownName, message)
        })?;
        self.read_exact(&id)
    }

    /// Reads and verifies each run in turn, newest first.
    pub fn newest_first(&self) -> Result<impl Iterator<Item = Result<Log, Error>>, Error> {
        Ok(self.ids()?.into_iter().rev().map(|id| self.read_exact(&id)))
    }

    fn read_exact(&self, id: &str) -> Result<Log, Error> {
        let path = self.0.join(format!("{id}.{EXTENSION}"));
        let read = |file| Log::parse(id, BufReader::new(file));
        (File::open(&path).and_then(read)).map_err(|why| cannot("read", &path, why))
    }
}

impl Log {
    fn parse(id: &str, mut lines: impl BufRead) -> io::Result<Self> {
        let mut log = Self {
            id: id.to_owned(),
            ..Self::default()
        };
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            lines
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)?;
            let Some(line) = line.strip_suffix(b"\n") else {
                if !lines.fill_buf()?.is_empty() {
                    return Err(io::Error::other(format!("line {number} is too long")));
                }
                log.is_torn = !line.is_empty();
                break;
            };
            if number == 1 {
                check_format(line)?;
            }
            if let Err(flaw) = log.take_in(line)
                && log.flaws.len() < MOST_FLAWS
            {
                log.flaws.push(format!("line {number} {flaw}"));
            }
        }
        Ok(log)
    }

    fn take_in(&mut self, line: &[u8]) -> Result<(), &'static str> {
        let sealed = str::from_utf8(line).ok();
        let sealed = sealed.and_then(|line| line.strip_suffix("\"}")?.rsplit_once(SEAL));
        let (Some((content, hash)), Ok(entry)) = (sealed, serde_json::from_slice::<Entry>(line))
        else {
            return Err("is no entry");
        };
        let follows = entry.prev == std::mem::replace(&mut self.head, hash.to_owned());
        let is_foreign = matches!(&entry.fact, Fact::Begin { run, .. } if *run != self.id);
        self.entries.push(entry);
        match () {
            () if sha256(content) != hash => Err("was changed"),
            () if !follows => Err("does not follow from the line before it"),
            () if is_foreign => Err("begins another run"),
            () => Ok(()),
        }
    }

    /// The name that the run was given.
    pub fn name(&self) -> &str {
        match self.entries.first().map(|entry| &entry.fact) {
            Some(Fact::Begin { name, .. }) => name,
            _ => "",
        }
    }

    /// Whether the run closed its log. If not, it is still going, was killed, or has lost its tail.
    pub fn has_ended(&self) -> bool {
        self.entries
            .last()
            .is_some_and(|entry| entry.fact == Fact::End)
    }

    /// Each effect in order, with the last that is known of it. One without an ending may have
    /// happened.
    pub fn effects(&self) -> impl Iterator<Item = (&Request, Option<&Ending>)> {
        let mut endings = HashMap::new();
        for entry in &self.entries {
            if let Fact::Outcome { effect, ending, .. } = &entry.fact {
                endings.insert(*effect, ending);
            }
        }
        self.entries
            .iter()
            .filter_map(move |entry| match &entry.fact {
                Fact::Effect(request) => Some((request, endings.get(&entry.seq).copied())),
                _ => None,
            })
    }
}

fn check_format(first_line: &[u8]) -> io::Result<()> {
    let first: Value = serde_json::from_slice(first_line).unwrap_or_default();
    match first["format"].as_u64() {
        Some(format) if format > FORMAT => Err(io::Error::other(format!(
            "it has format {format}, and this mhp reads {FORMAT}; update mhp"
        ))),
        _ => Ok(()),
    }
}
