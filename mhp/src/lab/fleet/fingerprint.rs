//! A package's content, by hash.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::codec::canonical::hex;
use crate::lab::{cannot, sha256};
use crate::record::Error;

const MOST_FILES: usize = 10_000;
const MOST_BYTES: u64 = 256 << 20;
const MOST_DEPTH: usize = 32;

/// The content of a package, without `methods/`, hidden files, and Python's and Cargo's caches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fingerprint {
    /// Where the package is.
    pub folder: PathBuf,
    /// Each file's SHA-256, by its path in the package.
    pub files: BTreeMap<String, String>,
}

impl Fingerprint {
    pub(super) fn take(folder: &Path) -> Result<Self, Error> {
        let mut fingerprint = Self {
            folder: folder.to_owned(),
            files: BTreeMap::new(),
        };
        let mut room = MOST_BYTES;
        (fingerprint.walk("", 0, &mut room))
            .map_err(|why| cannot("read the package in", folder, why))?;
        Ok(fingerprint)
    }

    /// One short hash of all the files.
    pub fn digest(&self) -> String {
        sha256(serde_json::json!(self.files).to_string())[..16].to_owned()
    }

    /// Links are followed, since a driver would follow them.
    fn walk(&mut self, prefix: &str, depth: usize, room: &mut u64) -> io::Result<()> {
        for entry in fs::read_dir(self.folder.join(prefix))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') || name == "__pycache__" {
                continue;
            }
            let (path, file) = (format!("{prefix}{name}"), entry.path());
            if file.is_file() {
                self.files.insert(path, hash_file(&file, room)?);
            } else if file.is_dir() && !is_left_out(&path, &file) && depth < MOST_DEPTH {
                self.walk(&format!("{path}/"), depth + 1, room)?;
            }
            if self.files.len() > MOST_FILES || *room == 0 || depth == MOST_DEPTH {
                return Err(io::Error::other(format!(
                    "it has more than {MOST_FILES} files, {} MiB or {MOST_DEPTH} levels; keep data \
                     outside it",
                    MOST_BYTES >> 20
                )));
            }
        }
        Ok(())
    }

    /// Copies the files, if they are still as they were.
    pub(super) fn copy_to(&self, copy: &Path) -> Result<(), Error> {
        if Self::take(copy).is_ok_and(|old| old.files == self.files) {
            return Ok(());
        }
        _ = fs::remove_dir_all(copy);
        let copied = fs::create_dir_all(copy).and_then(|()| {
            self.files.keys().try_for_each(|path| {
                let to = copy.join(path);
                fs::create_dir_all(to.parent().unwrap_or(copy))?;
                fs::copy(self.folder.join(path), &to)?;
                File::open(to)?.sync_all()
            })
        });
        copied.map_err(|why| cannot("copy the package to", copy, why))?;
        match Self::take(copy)?.files == self.files {
            true => Ok(()),
            false => Err(cannot(
                "accept",
                &self.folder,
                "it changed meanwhile; try again",
            )),
        }
    }
}

fn is_left_out(path: &str, folder: &Path) -> bool {
    path == "methods" || (path == "target" && folder.join("CACHEDIR.TAG").exists())
}

fn hash_file(path: &Path, room: &mut u64) -> io::Result<String> {
    let mut file = File::open(path)?.take(*room);
    let (mut hash, mut chunk) = (Sha256::new(), [0; 16 << 10]);
    while let length @ 1.. = file.read(&mut chunk)? {
        hash.update(&chunk[..length]);
    }
    *room = file.limit();
    Ok(hex(&hash.finalize()))
}
