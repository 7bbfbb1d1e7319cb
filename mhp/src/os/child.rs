//! A child that runs this program's own image, in a private directory and a group of its own.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, ioctl_fionbio};
use rustix::process::{self, Pid, Signal};

/// The kernel's own reference to the running image, which no rename or deletion can redirect.
const OWN_IMAGE: &str = "/proc/self/exe";
const OWN_DESCRIPTORS: &str = "/proc/self/fd";

/// A directory that only this user can enter. It is held open, so its name no longer matters.
pub(crate) struct PrivateDirectory(OwnedFd);

impl PrivateDirectory {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        // A trailing slash would have a symbolic link followed.
        let path = path.components().as_path();
        let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let directory = Self(rustix::fs::open(path, flags, Mode::empty())?);
        directory.check()?;
        Ok(directory)
    }

    fn check(&self) -> io::Result<()> {
        let status = rustix::fs::fstat(&self.0)?;
        if status.st_uid != process::geteuid().as_raw() {
            return Err(io::Error::other("another user owns the directory"));
        }
        match status.st_mode & 0o777 {
            0o700 => Ok(()),
            mode => Err(io::Error::other(format!(
                "the directory's mode is {mode:04o}, not 0700"
            ))),
        }
    }
}

/// Our ends of the child's streams. None of them blocks.
pub(crate) struct Streams {
    pub(crate) stdin: PipeWriter,
    pub(crate) stdout: PipeReader,
    pub(crate) stderr: PipeReader,
}

/// The child, and whatever it starts in its process group.
pub(crate) struct Group {
    leader: Child,
    is_gone: bool,
}

impl Group {
    /// Starts the running image with `argument` alone and an empty environment.
    pub(crate) fn spawn(
        argument: &str,
        directory: &PrivateDirectory,
    ) -> io::Result<(Self, Streams)> {
        if !cfg!(target_os = "linux") {
            return Err(io::Error::other("only Linux can rerun a running image"));
        }
        directory.check()?;
        let (their_stdin, stdin) = io::pipe()?;
        let (stdout, their_stdout) = io::pipe()?;
        let (stderr, their_stderr) = io::pipe()?;
        ioctl_fionbio(&stdin, true)?;
        ioctl_fionbio(&stdout, true)?;
        ioctl_fionbio(&stderr, true)?;
        let leader = Command::new(OWN_IMAGE)
            .arg(argument)
            .env_clear()
            .current_dir(format!("{OWN_DESCRIPTORS}/{}", directory.0.as_raw_fd()))
            .process_group(0)
            .stdin(their_stdin)
            .stdout(their_stdout)
            .stderr(their_stderr)
            .spawn()?;
        let group = Self {
            leader,
            is_gone: false,
        };
        let streams = Streams {
            stdin,
            stdout,
            stderr,
        };
        Ok((group, streams))
    }

    pub(crate) fn id(&self) -> u32 {
        self.leader.id()
    }

    /// Reaps the child if it has ended. An error means that someone else did.
    pub(crate) fn exit(&mut self) -> Option<io::Result<ExitStatus>> {
        self.leader.try_wait().transpose()
    }

    /// Whether the child is reaped and its group empty. The id is then free for others to take.
    pub(crate) fn is_gone(&mut self) -> bool {
        self.is_gone = self.is_gone
            || self.exit().is_some()
                && process::test_kill_process_group(self.pid()) == Err(Errno::SRCH);
        self.is_gone
    }

    pub(crate) fn terminate(&mut self) {
        self.signal(Signal::TERM);
    }

    pub(crate) fn kill(&mut self) {
        self.signal(Signal::KILL);
    }

    /// A signal that fails shows as a group that does not go.
    fn signal(&mut self, signal: Signal) {
        if !self.is_gone() {
            _ = process::kill_process_group(self.pid(), signal);
        }
    }

    fn pid(&self) -> Pid {
        Pid::from_child(&self.leader)
    }
}

/// Closes every descriptor but the standard three. Only for a process that has opened none itself.
pub(crate) fn close_inherited() -> io::Result<()> {
    let open: Vec<RawFd> = std::fs::read_dir(OWN_DESCRIPTORS)?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // The listing's own descriptor is among them, and is closed already.
        _ = nix::unistd::close(descriptor);
    }
    Ok(())
}
