//! File writes that survive a kill, a power cut and a full disk.
//!
//! When one of these returns `Ok`, the change is on the disk. Until then a reader sees the old
//! content whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// Replaces or creates `path` in one step, keeping its permissions.
///
/// `staging` is a scratch path on the same file system that no one else is using. A fixed name
/// under a [`lock`] means that kills leave at most one stray file.
pub(crate) fn replace(path: &Path, staging: &Path, bytes: &[u8]) -> io::Result<()> {
    // A stray file may have another target's permissions.
    _ = fs::remove_file(staging);
    let staged = File::create_new(staging).and_then(|mut file| {
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
        }
        file.sync_all()
    });
    staged
        .and_then(|()| fs::rename(staging, path))
        .inspect_err(|_| _ = fs::remove_file(staging))?;
    sync_dir(parent(path))
}

/// Appends `line` and a newline, creating the file if need be. Any number of processes may append.
///
/// A last line torn by an earlier kill is ended first, so it cannot swallow this one.
pub(crate) fn append_line(path: &Path, line: &str) -> io::Result<()> {
    let mut file = lock(path)?;
    let length = file.metadata()?.len();
    let mut last = [b'\n'];
    if length > 0 {
        file.seek(SeekFrom::Start(length - 1))?;
        file.read_exact(&mut last)?;
    }
    let lead = if last == [b'\n'] { "" } else { "\n" };
    file.write_all([lead, line, "\n"].concat().as_bytes())
        .inspect_err(|_| _ = file.set_len(length))?;
    file.sync_data()?;
    if length == 0 {
        sync_dir(parent(path))?;
    }
    Ok(())
}

/// Opens `path` for appending, creating it if need be, and waits for its exclusive lock.
///
/// The lock excludes other threads and processes, and ends when the file is dropped or its process
/// dies.
pub(crate) fn lock(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)?;
    file.lock()?;
    Ok(file)
}

/// Creates `dir` and any missing parents.
pub(crate) fn create_dirs(dir: &Path) -> io::Result<()> {
    if dir.is_dir() {
        return Ok(());
    }
    if parent(dir) != dir {
        create_dirs(parent(dir))?;
    }
    match fs::create_dir(dir) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists || !dir.is_dir() => Err(error),
        _ => sync_dir(parent(dir)),
    }
}

/// Makes the creation, renaming or removal of an entry of `dir` last.
pub(crate) fn sync_dir(dir: &Path) -> io::Result<()> {
    // Only Unix can open a directory as a file.
    if cfg!(unix) {
        File::open(dir)?.sync_all()?;
    }
    Ok(())
}

fn parent(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}
