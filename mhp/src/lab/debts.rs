//! The outcomes that are owed on one device, kept under `owed/` so that they outlast a process.
//!
//! Each is a file, from before its effect leaves until a caller takes the outcome. Its writer holds
//! a lock on it while it still expects that. One that is not locked fences whoever finds it.
//! A device shows a receipt only to the session that asked, so nobody else can reconcile one.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::log::Request;
use super::{cannot, nonce, printable, sha256, stems};
use crate::client::{Debt, Fate, Trail};
use crate::os::durable;
use crate::record::{Error, ErrorKind};

const EXTENSION: &str = "txt";
const LARGEST_NOTE: u64 = 4096;

pub(super) struct Debts {
    folder: PathBuf,
    /// The files that this lab wrote, or has taken on, and that still exist.
    known: Mutex<BTreeMap<String, Weak<Note>>>,
}

/// One file, whose one line is the request.
#[derive(Debug)]
pub(super) struct Note {
    path: PathBuf,
    request: String,
    lock: Mutex<Option<File>>,
}

impl Debts {
    /// Whoever gives the same `device` shares them.
    pub(super) fn new(home: &Path, device: &str) -> Self {
        Self {
            folder: home.join("owed").join(&sha256(device)[..16]),
            known: Mutex::default(),
        }
    }

    /// Notes an effect that is about to leave. An error must refuse it.
    pub(super) fn incur(&self, request: &Request, run: &str) -> Result<Arc<Note>, Error> {
        let name = format!("{run}-{}", nonce());
        let path = self.path(&name);
        let request = format!("`{:.300}` of run {run}", printable(&request.to_string()));
        let mut known = self.known.lock();
        let file = self.create(&path, &request).map_err(|why| {
            _ = fs::remove_file(&path);
            let why = cannot("write", &path, why);
            Error::new(why.kind(), format!("nothing was sent: {why}"))
        })?;
        let note = Arc::new(Note {
            path,
            request,
            lock: Mutex::new(Some(file)),
        });
        known.retain(|name, _| self.path(name).exists());
        known.insert(name, Arc::downgrade(&note));
        Ok(note)
    }

    /// This lab will take no more outcomes. A thread that follows a job may outlive it, and must
    /// not keep the next lab from being fenced.
    pub(super) fn hand_over(&self) {
        let known = self.known.lock();
        known
            .values()
            .filter_map(Weak::upgrade)
            .for_each(|note| note.share());
    }

    /// It gets its name once it is locked, so that nobody takes it for abandoned.
    fn create(&self, path: &Path, request: &str) -> io::Result<File> {
        durable::create_dirs(&self.folder)?;
        let staging = path.with_extension("new");
        let mut file = durable::lock(&staging)?;
        (file
            .write_all(format!("{request}\n").as_bytes())
            .and_then(|()| fs::rename(&staging, path)))
        .inspect_err(|_| _ = fs::remove_file(&staging))?;
        durable::sync_dir(&self.folder).map(|()| file)
    }

    /// Hands on, once each, the requests whose outcome others have left unknown.
    pub(super) fn inherit(&self, mut take_on: impl FnMut(Trail)) -> Result<(), Error> {
        let mut known = self.known.lock();
        for name in stems(&self.folder, EXTENSION)? {
            let path = self.path(&name);
            if !known.contains_key(&name)
                && let Some(trail) = abandoned(&path).map_err(|why| cannot("read", &path, why))?
            {
                known.insert(name, Weak::new());
                take_on(trail);
            }
        }
        Ok(())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.{EXTENSION}"))
    }
}

fn abandoned(path: &Path) -> io::Result<Option<Trail>> {
    let file = match File::open(path) {
        Err(why) if why.kind() == io::ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    // Its writer removes it before unlocking it.
    if file.try_lock_shared().is_err() || !path.exists() {
        return Ok(None);
    }
    // A power cut may have left it empty.
    let line = BufReader::new(file.take(LARGEST_NOTE)).lines().next();
    let note = Note {
        path: path.to_owned(),
        request: line
            .and_then(Result::ok)
            .unwrap_or_else(|| "an earlier request".into()),
        lock: Mutex::default(),
    };
    let why = "the process that sent it never learnt what came of it";
    Ok(Some(Trail {
        fate: Fate::Unknown(Error::new(ErrorKind::Failed, why).with("outcome", "unknown")),
        debt: Some(Arc::new(note)),
        ..Trail::default()
    }))
}

impl Note {
    /// Follows the effect that left, or goes if none did.
    pub(super) fn attach(self: Arc<Self>, issued: &mut Result<Trail, Error>) {
        match issued {
            Ok(trail) => trail.debt = Some(self),
            Err(_) => self.discharge(),
        }
    }
}

impl Debt for Note {
    fn share(&self) {
        if let Some(file) = self.lock.lock().take() {
            _ = file.unlock();
        }
    }

    fn discharge(&self) {
        _ = fs::remove_file(&self.path);
        self.share();
    }
}

impl Drop for Note {
    /// A child that is being spawned shares the file for a moment, so closing it is not enough.
    fn drop(&mut self) {
        self.share();
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.request)
    }
}
