//! A method's earlier versions: one JSON record a line, only ever appended.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::file;
use super::id::{HISTORY, Id};
use super::record::Record;
use crate::codec::canonical;
use crate::os::durable;

/// Escapes can make a record's line several times as long as its file.
const LONGEST_LINE: u64 = 8 * file::LARGEST;

pub(super) struct History<'a> {
    pub(super) root: &'a Path,
    pub(super) id: Id<'a>,
}

/// Enough of a line to tell whether the rest is worth reading.
#[derive(Deserialize)]
struct Heading {
    name: String,
    version: u64,
}

impl History<'_> {
    pub(super) fn append(&self, record: &Record) -> io::Result<()> {
        durable::append_line(&self.own_file(), &canonical::text(&json!(record)))
    }

    /// The first valid entry for `version`.
    pub(super) fn find(&self, version: u64) -> io::Result<Option<Record>> {
        let mut found = None;
        self.each(|held, entry| {
            if held == version {
                found = serde_json::from_slice(entry)
                    .ok()
                    .and_then(|value| file::validate(value, self.id, b"").ok());
            }
            found.is_none()
        })?;
        Ok(found)
    }

    /// The highest version anywhere in the history.
    pub(super) fn highest(&self) -> io::Result<Option<u64>> {
        let mut highest = None;
        self.each(|version, _| {
            highest = highest.max(Some(version));
            true
        })?;
        Ok(highest)
    }

    /// The version archived last. Reads from the end, so a long history costs no more than a short.
    pub(super) fn last(&self) -> io::Result<Option<u64>> {
        let Some(mut file) = open(&self.own_file())? else {
            return Ok(None);
        };
        let length = file.metadata()?.len();
        let mut window = 4096;
        loop {
            let start = length.saturating_sub(window);
            let mut tail = Vec::new();
            file.seek(SeekFrom::Start(start))?;
            (&file).take(window).read_to_end(&mut tail)?;
            let mut lines = tail.split(|byte| *byte == b'\n');
            if start > 0 {
                lines.next();
            }
            let last = lines.rev().find_map(|line| self.entry(line));
            if last.is_some() || start == 0 || window > LONGEST_LINE {
                return Ok(last.map(|(version, _)| version));
            }
            window *= 4;
        }
    }

    fn own_file(&self) -> PathBuf {
        self.id.path(self.root, HISTORY)
    }

    /// Python files the history of `a.x` and `a.y` together, under `a`.
    fn pooled_file(&self) -> Option<PathBuf> {
        let (name, _) = self.id.name.rsplit_once('.')?;
        Some(Id { name, ..self.id }.path(self.root, HISTORY))
    }

    /// Shows `visit` each entry's version and text, for as long as it returns true.
    fn each(&self, mut visit: impl FnMut(u64, &[u8]) -> bool) -> io::Result<()> {
        let mut line = Vec::new();
        for path in [self.own_file()].into_iter().chain(self.pooled_file()) {
            let Some(mut lines) = open(&path)?.map(BufReader::new) else {
                continue;
            };
            while (&mut lines)
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)?
                > 0
            {
                if self
                    .entry(&line)
                    .is_some_and(|(version, text)| !visit(version, text))
                {
                    return Ok(());
                }
                line.clear();
            }
        }
        Ok(())
    }

    /// This method's entry on a line, if it has one.
    ///
    /// Python appends straight after a torn line, so an entry may start part of the way along.
    fn entry<'a>(&self, line: &'a [u8]) -> Option<(u64, &'a [u8])> {
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        (0..line.len())
            .filter(|start| *start == 0 || line[*start..].starts_with(br#"{"name": "#))
            .map(|start| &line[start..])
            .find_map(|text| Some((serde_json::from_slice::<Heading>(text).ok()?, text)))
            .filter(|(heading, _)| heading.name == self.id.name)
            .map(|(heading, text)| (heading.version, text))
    }
}

fn open(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}
