//! Local sockets in a folder, by which one user's processes find each other.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixListener;
pub(crate) use std::os::unix::net::UnixStream as Socket;
use std::path::{Path, PathBuf};

const EXTENSION: &str = "sock";
/// The shortest limit that any system puts on a socket's path.
const LONGEST_PATH: usize = 100;

/// Creates a folder that only this user can enter.
pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Listens at `name` in `folder`, and gives the socket's path.
pub(crate) fn listen(folder: &Path, name: &str) -> io::Result<(UnixListener, PathBuf)> {
    // Until it listens it would look abandoned, so it gets its real name afterwards.
    let staging = folder.join(format!("{name}.new"));
    let listener = by_short_path(&staging, |path| UnixListener::bind(path))?;
    let path = staging.with_extension(EXTENSION);
    fs::rename(staging, &path)?;
    Ok((listener, path))
}

/// The sockets in `folder`.
pub(crate) fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<_> = fs::read_dir(folder)?
        .flatten()
        .map(|it| it.path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == EXTENSION));
    Ok(paths)
}

/// None if nobody listens there any more. What a dead process left is removed.
pub(crate) fn connect(path: &Path) -> io::Result<Option<Socket>> {
    match by_short_path(path, |path| Socket::connect(path)) {
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => {
            _ = fs::remove_file(path);
            Ok(None)
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        connected => connected.map(Some),
    }
}

fn by_short_path<T>(path: &Path, with: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let is_too_long = cfg!(target_os = "linux") && path.as_os_str().len() > LONGEST_PATH;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if is_too_long => {
            let folder = File::open(folder)?;
            with(&Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())).join(name))
        }
        _ => with(path),
    }
}
