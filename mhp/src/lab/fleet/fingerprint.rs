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
/// Stands for the overlay among the files. No hidden file of the package is listed.
pub(super) const OVERLAY: &str = ".overlay";

/// The content of a package and of its overlay, without `methods/`, hidden files, and Python's and
/// Cargo's caches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fingerprint {
    /// Where the package is, unless it is built into its driver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
    /// The operator's overlay, if its command names one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overlay: Option<PathBuf>,
    /// Each file's SHA-256, by its path in the package. The overlay's is under `.overlay`.
    pub files: BTreeMap<String, String>,
}

impl Fingerprint {
    pub(super) fn take(folder: Option<&Path>, overlay: Option<&Path>) -> Result<Self, Error> {
        let mut fingerprint = Self {
            folder: folder.map(Path::to_owned),
            overlay: overlay.map(Path::to_owned),
            files: BTreeMap::new(),
        };
        let mut room = MOST_BYTES;
        if let Some(file) = overlay.filter(|file| file.is_file()) {
            let hash = hash_file(file, &mut room).map_err(|why| cannot("read", file, why))?;
            fingerprint.files.insert(OVERLAY.into(), hash);
        }
        if let Some(folder) = folder {
            (fingerprint.walk(folder, "", 0, &mut room))
                .map_err(|why| cannot("read the package in", folder, why))?;
        }
        Ok(fingerprint)
    }

    /// Of the same places, as they now are.
    pub(super) fn retake(&self) -> Result<Self, Error> {
        Self::take(self.folder.as_deref(), self.overlay.as_deref())
    }

    /// Where one of its files is.
    pub(super) fn locate(&self, path: &str) -> PathBuf {
        match &self.overlay {
            Some(overlay) if path == OVERLAY => overlay.clone(),
            _ => self.folder.clone().unwrap_or_default().join(path),
        }
    }

    /// One short hash of all the files.
    pub fn digest(&self) -> String {
        sha256(serde_json::json!(self.files).to_string())[..16].to_owned()
    }

    /// Links are followed, since a driver would follow them.
    fn walk(&mut self, root: &Path, prefix: &str, depth: usize, room: &mut u64) -> io::Result<()> {
        for entry in fs::read_dir(root.join(prefix))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('.') || name == "__pycache__" {
                continue;
            }
            let (path, file) = (format!("{prefix}{name}"), entry.path());
            if file.is_file() {
                self.files.insert(path, hash_file(&file, room)?);
            } else if file.is_dir() && !is_left_out(&path, &file) && depth < MOST_DEPTH {
                self.walk(root, &format!("{path}/"), depth + 1, room)?;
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
        let of_copy = || Self::take(Some(copy), Some(&copy.join(OVERLAY)));
        if of_copy().is_ok_and(|old| old.files == self.files) {
            return Ok(());
        }
        _ = fs::remove_dir_all(copy);
        let copied = fs::create_dir_all(copy).and_then(|()| {
            self.files.keys().try_for_each(|path| {
                let to = copy.join(path);
                fs::create_dir_all(to.parent().unwrap_or(copy))?;
                fs::copy(self.locate(path), &to)?;
                File::open(to)?.sync_all()
            })
        });
        copied.map_err(|why| cannot("copy the package to", copy, why))?;
        match of_copy()?.files == self.files {
            true => Ok(()),
            false => Err(cannot(
                "copy the package to",
                copy,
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
