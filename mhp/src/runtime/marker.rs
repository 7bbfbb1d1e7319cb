//! The file that exists while a device is latched or an effect is unsettled, and the lock beside it.

use std::fmt::Write as _;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::os::durable;
use crate::record::{CommandId, DeviceState, JobRecord, Operation};
use crate::sync::{Mutex, MutexGuard};

const FORMAT: u32 = 1;

/// What the marker says. This is stored data: every later release must read it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Note {
    /// `fault` or `estop`.
    pub(super) latch: Option<DeviceState>,
    pub(super) reason: Option<String>,
    /// Why no stop can be proved.
    pub(super) doubt: Option<String>,
    pub(super) unsettled: Vec<Unsettled>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Unsettled {
    pub(super) command: CommandId,
    pub(super) operation: Operation,
    pub(super) capability: Arc<str>,
    pub(super) session: Arc<str>,
    pub(super) job: Option<Box<JobRecord>>,
}

#[derive(Serialize, Deserialize)]
struct Stored<N> {
    format: u32,
    #[serde(flatten)]
    note: N,
}

pub(super) struct Marker(Mutex<Files>);

pub(super) struct Files {
    folder: PathBuf,
    path: PathBuf,
    /// Without it the marker is another process's.
    lock: Option<File>,
    /// The marker, if it is on the disk, and its length.
    synced: Option<(File, usize)>,
}

impl Note {
    pub(super) fn is_empty(&self) -> bool {
        self.latch.is_none() && self.unsettled.is_empty()
    }
}

impl Marker {
    /// Claims the device's state for this process.
    pub(super) fn lock(folder: &Path, device: &str) -> Result<Self, String> {
        let unusable = |error: io::Error| {
            let folder = folder.display();
            format!(
                "cannot keep the device's state in {folder}: {error}; name another with --state"
            )
        };
        let stem = file_stem(device);
        durable::create_dirs(folder).map_err(unusable)?;
        let lock_path = folder.join(format!("{stem}.lock"));
        let lock = File::create(&lock_path).map_err(unusable)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::Error(error) => unusable(error),
            TryLockError::WouldBlock => format!(
                "device `{device}` is already running, and holds {}; end that process, or give a \
                 second instrument its own id",
                lock_path.display()
            ),
        })?;
        Ok(Self(Mutex::new(Files {
            folder: folder.to_owned(),
            path: folder.join(format!("{stem}.marker.json")),
            lock: Some(lock),
            synced: None,
        })))
    }

    /// Take this before the device's state, so that what is written is never older than what was.
    pub(super) fn files(&self) -> MutexGuard<'_, Files> {
        self.0.lock()
    }
}

impl Files {
    /// What the last process left. A marker that cannot be read still counts.
    pub(super) fn left_behind(&self) -> Option<Result<Note, String>> {
        let read = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
            read => read.and_then(|bytes| parse(&bytes)),
        };
        Some(read.map_err(|error| format!("{} cannot be read: {error}", self.path.display())))
    }

    /// That the marker exists is always synced. What it says is too, if it names a latch.
    pub(super) fn write(&mut self, note: &Note) -> io::Result<()> {
        if self.lock.is_none() || (note.is_empty() && self.synced.is_none()) {
            return Ok(());
        }
        let format = FORMAT;
        let mut text = serde_json::to_vec(&Stored { format, note })?;
        let (mut file, is_new, length) = match self.synced.take() {
            Some((file, length)) => (file, false, length),
            None => {
                let mut options = File::options();
                let file = options.write(true).create(true).open(&self.path)?;
                let length = usize::try_from(file.metadata()?.len()).unwrap_or_default();
                (file, true, length)
            }
        };
        // One write over the old text, so a kill leaves one or the other.
        text.resize(length.max(text.len() + 1) - 1, b' ');
        text.push(b'\n');
        file.rewind()?;
        file.write_all(&text)?;
        if is_new || note.latch.is_some() {
            file.sync_data()?;
        }
        if is_new {
            durable::sync_dir(&self.folder)?;
        }
        self.synced = Some((file, text.len()));
        Ok(())
    }

    /// A marker that outlives this only causes a needless latch.
    pub(super) fn remove(&mut self) {
        if self.lock.is_some() {
            self.synced = None;
            _ = fs::remove_file(&self.path);
        }
    }

    pub(super) fn unlock(&mut self) {
        // A child that is being spawned may share the file for a moment, so closing is not enough.
        if let Some(lock) = self.lock.take() {
            _ = lock.unlock();
        }
    }
}

/// The format comes first, since a later one may lay the rest out anew.
fn parse(bytes: &[u8]) -> io::Result<Note> {
    let Stored { format, note } = serde_json::from_slice::<Stored<serde_json::Value>>(bytes)?;
    if format > FORMAT {
        return Err(io::Error::other(format!(
            "it is in the later format {format}"
        )));
    }
    Ok(serde_json::from_value(note)?)
}

/// An id may hold any character, and no two may share a file.
fn file_stem(id: &str) -> String {
    id.bytes().fold(String::new(), |mut stem, byte| {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_' => stem.push(byte.into()),
            _ => _ = write!(stem, "%{byte:02X}"),
        }
        stem
    })
}
