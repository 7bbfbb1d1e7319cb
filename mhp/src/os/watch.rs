//! Learns which files changed: from the kernel where it can tell, else from their [`Stamp`]s.

use std::fs::Metadata;
use std::time::{Duration, SystemTime};

pub(crate) use kernel::Watcher;

/// The coarsest clock that a file system stamps with.
const TICK: Duration = Duration::from_secs(2);

/// One watched directory.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct WatchId(i32);

/// What a [`Watcher`] reports.
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Change<'a> {
    /// This entry of a directory was written, created, moved or removed.
    Entry(WatchId, &'a str),
    /// The directory itself was moved, removed or altered, and must be watched anew.
    Lost(WatchId),
    /// Changes were dropped; anything may have happened.
    Overflow,
}

/// Tells one file or directory from another that took its name.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Identity(u64, u64);

/// Equal stamps mean unchanged content.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    identity: Identity,
    length: u64,
    changed: SystemTime,
}

impl Stamp {
    /// `None` while the file is so fresh that another write could get the same time.
    pub(crate) fn settled(file: &Metadata) -> Option<Self> {
        let changed = inode::changed(file)?;
        (changed.elapsed().ok()? > TICK).then(|| Self {
            identity: identity(file),
            length: file.len(),
            changed,
        })
    }
}

pub(crate) use inode::{has_other_names, identity};

#[cfg(unix)]
mod inode {
    use std::os::unix::fs::MetadataExt;

    use super::{Duration, Identity, Metadata, SystemTime};

    pub(crate) fn identity(file: &Metadata) -> Identity {
        Identity(file.dev(), file.ino())
    }

    /// Whether the file can be written through a path that its directory's watch does not cover.
    pub(crate) fn has_other_names(file: &Metadata) -> bool {
        file.is_symlink() || file.nlink() > 1
    }

    /// The status-change time, which a copy that preserves times cannot set back.
    pub(super) fn changed(file: &Metadata) -> Option<SystemTime> {
        let since = Duration::new(
            file.ctime().try_into().ok()?,
            file.ctime_nsec().try_into().ok()?,
        );
        SystemTime::UNIX_EPOCH.checked_add(since)
    }
}

#[cfg(not(unix))]
mod inode {
    use super::{Identity, Metadata, SystemTime};

    pub(crate) fn identity(_: &Metadata) -> Identity {
        Identity::default()
    }

    pub(crate) fn has_other_names(file: &Metadata) -> bool {
        file.is_symlink()
    }

    pub(super) fn changed(file: &Metadata) -> Option<SystemTime> {
        file.modified().ok()
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::Path;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::{Change, WatchId};

    /// ext4, XFS, Btrfs, tmpfs, overlayfs, F2FS and ZFS. On a network share the kernel never hears
    /// of another machine's writes.
    const LOCAL_FILE_SYSTEMS: [u32; 7] = [
        0xef53,
        0x5846_5342,
        0x9123_683e,
        0x0102_1994,
        0x794c_7630,
        0xf2f5_2010,
        0x2fc1_2fc1,
    ];

    /// Queues changes as they are made, so a drain sees every write that finished before it.
    pub(crate) struct Watcher(OwnedFd);

    impl Watcher {
        pub(crate) fn new() -> Option<Self> {
            inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)
                .ok()
                .map(Self)
        }

        /// `None` if changes to `dir` could go unreported.
        pub(crate) fn watch(&self, dir: &Path) -> Option<WatchId> {
            let kind = rustix::fs::statfs(dir).ok()?.f_type as u32;
            if !LOCAL_FILE_SYSTEMS.contains(&kind) {
                return None;
            }
            let flags = WatchFlags::MODIFY
                | WatchFlags::CLOSE_WRITE
                | WatchFlags::ATTRIB
                | WatchFlags::CREATE
                | WatchFlags::DELETE
                | WatchFlags::MOVE
                | WatchFlags::DELETE_SELF
                | WatchFlags::MOVE_SELF
                | WatchFlags::ONLYDIR
                | WatchFlags::DONT_FOLLOW;
            inotify::add_watch(&self.0, dir, flags).ok().map(WatchId)
        }

        pub(crate) fn forget(&self, id: WatchId) {
            // Fails only if the kernel has dropped the watch already.
            _ = inotify::remove_watch(&self.0, id.0);
        }

        /// Reports the changes since the last drain, without waiting.
        pub(crate) fn drain(&self, mut report: impl FnMut(Change<'_>)) {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut events = inotify::Reader::new(&self.0, &mut buffer);
            loop {
                let event = match events.next() {
                    Ok(event) => event,
                    Err(Errno::AGAIN) => return,
                    Err(_) => return report(Change::Overflow),
                };
                let id = WatchId(event.wd());
                match event.file_name() {
                    _ if event.events().contains(ReadFlags::QUEUE_OVERFLOW) => {
                        report(Change::Overflow);
                    }
                    Some(name) => report(Change::Entry(id, &name.to_string_lossy())),
                    None => report(Change::Lost(id)),
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    use std::path::Path;

    use super::{Change, WatchId};

    /// No other system reports a write before it returns, so there is never a watcher.
    pub(crate) enum Watcher {}

    impl Watcher {
        pub(crate) fn new() -> Option<Self> {
            None
        }

        pub(crate) fn watch(&self, _: &Path) -> Option<WatchId> {
            match *self {}
        }

        pub(crate) fn forget(&self, _: WatchId) {
            match *self {}
        }

        pub(crate) fn drain(&self, _: impl FnMut(Change<'_>)) {
            match *self {}
        }
    }
}
