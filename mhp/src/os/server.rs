//! A child that serves a device on its standard streams.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

/// How long the child has to end by itself, after it is asked to, and after it is killed.
const GRACE: [Duration; 3] = [
    Duration::from_secs(10),
    Duration::from_secs(5),
    Duration::from_secs(1),
];

/// The child. Dropping it reaps it, so close its [`Input`] first.
pub(crate) struct Server(Child);
/// Our end of the child's standard input.
pub(crate) struct Input(PipeWriter);
/// Our end of the child's standard output.
pub(crate) struct Output(PipeReader);

/// The child gets a process group of its own, so Ctrl-C reaches only the program that controls it.
pub(crate) fn spawn(mut command: Command) -> io::Result<(Server, Input, Output)> {
    let (their_input, input) = io::pipe()?;
    let (output, their_output) = io::pipe()?;
    system::prepare(&mut command, &input, &output)?;
    let child = command.stdin(their_input).stdout(their_output).spawn()?;
    Ok((Server(child), Input(input), Output(output)))
}

impl Input {
    /// Writes `bytes` off its front, so that an error leaves what was not written.
    pub(crate) fn write(&self, bytes: &mut &[u8], deadline: Instant) -> io::Result<()> {
        while !bytes.is_empty() {
            match (&self.0).write(bytes) {
                Ok(count) => *bytes = &bytes[count..],
                Err(error) if !is_transient(&error) => return Err(error),
                Err(_) if Instant::now() >= deadline => return Err(io::ErrorKind::TimedOut.into()),
                Err(_) => system::await_room(&self.0, deadline),
            }
        }
        Ok(())
    }
}

impl Output {
    /// Waits until there is something to read, or less long.
    pub(crate) fn wait(&self, deadline: Instant) {
        system::await_bytes(&self.0, deadline);
    }

    /// What has come, perhaps nothing, or `None` at the end. It does not block.
    pub(crate) fn read<'a>(&self, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        match (&self.0).read(buffer) {
            Ok(count @ 1..) => Some(&buffer[..count]),
            Err(error) if is_transient(&error) => Some(&[]),
            _ => None,
        }
    }
}

fn is_transient(error: &io::Error) -> bool {
    use io::ErrorKind::{Interrupted, WouldBlock};
    matches!(error.kind(), WouldBlock | Interrupted)
}

impl Server {
    fn ends_within(&mut self, patience: Duration) -> bool {
        let start = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) {
            let waited = start.elapsed();
            if waited >= patience {
                return false;
            }
            std::thread::sleep(waited.clamp(Duration::from_micros(200), Duration::from_millis(10)));
        }
        true
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let [to_end, to_terminate, to_die] = GRACE;
        if !self.ends_within(to_end) {
            system::signal(&self.0, false);
            if !self.ends_within(to_terminate) {
                system::signal(&self.0, true);
                self.ends_within(to_die);
            }
        }
    }
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::process::{Pid, Signal, kill_process_group};

    use super::{Child, Command, Instant, PipeReader, PipeWriter, io};

    pub(super) fn prepare(
        command: &mut Command,
        input: &PipeWriter,
        output: &PipeReader,
    ) -> io::Result<()> {
        command.process_group(0);
        rustix::io::ioctl_fionbio(input, true)?;
        Ok(rustix::io::ioctl_fionbio(output, true)?)
    }

    pub(super) fn await_room(pipe: &PipeWriter, deadline: Instant) {
        wait(PollFd::new(pipe, PollFlags::OUT), deadline);
    }

    pub(super) fn await_bytes(pipe: &PipeReader, deadline: Instant) {
        wait(PollFd::new(pipe, PollFlags::IN), deadline);
    }

    fn wait(pipe: PollFd<'_>, deadline: Instant) {
        let timeout = Timespec::try_from(deadline.saturating_duration_since(Instant::now()));
        _ = poll(&mut [pipe], timeout.ok().as_ref());
    }

    /// The child is not reaped yet, so the group's id is still its own.
    pub(super) fn signal(child: &Child, kills: bool) {
        let signal = if kills { Signal::KILL } else { Signal::TERM };
        _ = kill_process_group(Pid::from_child(child), signal);
    }
}

#[cfg(not(unix))]
mod system {
    use super::{Child, Command, Instant, PipeReader, PipeWriter, io};

    pub(super) fn prepare(_: &mut Command, _: &PipeWriter, _: &PipeReader) -> io::Result<()> {
        Err(io::Error::other("a `stdio:` target needs Unix; use HTTP"))
    }

    pub(super) fn await_room(_: &PipeWriter, _: Instant) {}

    pub(super) fn await_bytes(_: &PipeReader, _: Instant) {}

    pub(super) fn signal(_: &Child, _: bool) {}
}
