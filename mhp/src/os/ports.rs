//! Serial ports and sockets, where the portable calls fall short.

pub(crate) use imp::{has_input, open_exclusively, release};

#[cfg(unix)]
mod imp {
    use std::io;
    use std::os::fd::AsFd;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{FlockOperation, Mode, OFlags, flock, open};
    use rustix::io::Errno;
    use serial2::SerialPort;

    /// Whether a read would return at once, with bytes or with the end.
    pub(crate) fn has_input(source: &impl AsFd) -> bool {
        let mut sources = [PollFd::new(source, PollFlags::IN)];
        poll(&mut sources, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }

    /// Locks the port before touching its settings, which would garble its present user's line.
    pub(crate) fn open_exclusively(path: &str) -> io::Result<SerialPort> {
        let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = open(path, flags, Mode::empty())?;
        match flock(&file, FlockOperation::NonBlockingLockExclusive) {
            Ok(()) => Ok(file.into()),
            Err(Errno::WOULDBLOCK) => Err(io::ErrorKind::ResourceBusy.into()),
            Err(error) => Err(error.into()),
        }
    }

    /// Lets the port be opened again, although a reader may still hold this handle.
    pub(crate) fn release(port: &SerialPort) {
        // Closing the handle releases it too, only later.
        let _ = flock(port, FlockOperation::Unlock);
    }
}

#[cfg(not(unix))]
mod imp {
    use std::io;

    use serial2::{KeepSettings, SerialPort};

    pub(crate) fn has_input<T>(_: &T) -> bool {
        false
    }

    /// Windows shares no serial port.
    pub(crate) fn open_exclusively(path: &str) -> io::Result<SerialPort> {
        SerialPort::open(path, KeepSettings)
    }

    pub(crate) fn release(_: &SerialPort) {}
}
