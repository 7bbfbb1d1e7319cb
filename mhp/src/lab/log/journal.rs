//! Writing one run's log. No other process writes to its file.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde_json::{Map, Value};

use super::entry::short;
use super::{EXTENSION, Entry, FOLDER, FORMAT, Fact, SEAL};
use crate::codec::calendar::timestamp;
use crate::lab::{nonce, sha256};
use crate::os::durable;
use crate::record::{self, Error, ErrorKind};

/// The most bytes of signals in one run's log.
const MOST_SIGNAL_BYTES: u64 = 32 << 20;

pub(in crate::lab) struct Journal {
    id: String,
    name: String,
    folder: PathBuf,
    /// None until the first entry, so that a run which does nothing leaves nothing.
    chain: Mutex<Option<Chain>>,
}

struct Chain {
    file: File,
    length: u64,
    seq: u64,
    prev: String,
    signal_bytes: u64,
}

impl Journal {
    pub(in crate::lab) fn new(home: &Path, name: &str) -> Self {
        let time = timestamp(record::now()).replace(['-', ':', '.', 'Z'], "");
        Self {
            id: format!("{}-{}", time.replace('T', "-"), nonce()),
            name: short(name),
            folder: home.join(FOLDER),
            chain: Mutex::default(),
        }
    }

    pub(in crate::lab) fn id(&self) -> &str {
        &self.id
    }

    /// Puts an effect on the disk, and gives its number.
    pub(in crate::lab) fn commit(&self, fact: Fact) -> Result<u64, Error> {
        let committed = self.with_chain(|chain| {
            let seq = chain.append(fact)?;
            chain.file.sync_data().map(|()| seq)
        });
        committed.map_err(|why| {
            let message = format!(
                "nothing was sent, because the run log in {} cannot be written: {why}",
                self.folder.display()
            );
            Error::new(ErrorKind::Failed, message)
        })
    }

    /// Writes what no failure of the log can undo. The next effect's entry syncs it.
    pub(in crate::lab) fn record(&self, fact: Fact) {
        _ = self.with_chain(|chain| chain.append(fact));
    }

    pub(in crate::lab) fn sync(&self) {
        _ = self.with_chain(|chain| chain.file.sync_data());
    }

    /// Records the numbers and booleans among `values`.
    pub(in crate::lab) fn sample(&self, device: &str, mut values: Map<String, Value>) {
        values.retain(|_, value| value.is_number() || value.is_boolean());
        if values.is_empty() {
            return;
        }
        _ = self.with_chain(|chain| {
            if chain.signal_bytes < MOST_SIGNAL_BYTES {
                let (before, device) = (chain.length, device.to_owned());
                chain.append(Fact::Signals { device, values })?;
                chain.signal_bytes += chain.length - before;
                if chain.signal_bytes >= MOST_SIGNAL_BYTES {
                    chain.append(Fact::note(
                        "this run's signals fill 32 MiB; no more are kept",
                    ))?;
                }
            }
            Ok(())
        });
    }

    fn with_chain<T>(&self, write: impl FnOnce(&mut Chain) -> io::Result<T>) -> io::Result<T> {
        let mut slot = self.chain.lock();
        let chain = match &mut *slot {
            Some(chain) => chain,
            empty => empty.insert(self.create()?),
        };
        write(chain)
    }

    fn create(&self) -> io::Result<Chain> {
        durable::create_dirs(&self.folder)?;
        let path = self.folder.join(&self.id).with_extension(EXTENSION);
        let mut chain = Chain {
            file: File::options().append(true).create_new(true).open(&path)?,
            length: 0,
            seq: 0,
            prev: String::new(),
            signal_bytes: 0,
        };
        let begin = Fact::Begin {
            format: FORMAT,
            run: self.id.clone(),
            name: self.name.clone(),
        };
        (chain
            .append(begin)
            .and_then(|_| durable::sync_dir(&self.folder)))
        .inspect_err(|_| _ = std::fs::remove_file(&path))?;
        Ok(chain)
    }
}

impl Chain {
    fn append(&mut self, fact: Fact) -> io::Result<u64> {
        let entry = Entry {
            seq: self.seq,
            ts: record::now(),
            fact,
            prev: self.prev.clone(),
        };
        let mut line = serde_json::to_string(&entry)?;
        line.pop();
        let hash = sha256(&line);
        line.extend([SEAL, &hash, "\"}\n"]);
        // Half a line would swallow the next.
        (self.file.write_all(line.as_bytes()))
            .inspect_err(|_| _ = self.file.set_len(self.length))?;
        self.length += line.len() as u64;
        (self.seq, self.prev) = (self.seq + 1, hash);
        Ok(entry.seq)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Some(chain) = self.chain.get_mut() {
            _ = chain.append(Fact::End).and_then(|_| chain.file.sync_data());
        }
    }
}
