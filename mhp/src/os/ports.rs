//! Serial ports and sockets, where the portable calls fall short.

pub(crate) use imp::{has_input, is_pseudo, mark_garbled_input, open_exclusively, release};

#[cfg(unix)]
mod imp {
    use std::io;
    use std::os::fd::AsFd;

    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::fs::{FlockOperation, Mode, OFlags, flock, fstat, major, open};
    use rustix::io::Errno;
    use rustix::termios::{self, ControlModes, InputModes, OptionalActions};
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
            Err(Errno::WOULDBLOCK) => return Err(io::ErrorKind::ResourceBusy.into()),
            locked => locked?,
        }
        // A pseudo-terminal would stay barred after a crash, even to the stop of the next start.
        if !is_pseudo(&file) {
            bar_others(&file);
        }
        Ok(file.into())
    }

    /// Keeps out the programs that ignore `flock`, unless they are root's.
    pub(super) fn bar_others(port: &impl AsFd) {
        // It fails only on what is no terminal, which configuring it then says.
        let _ = termios::ioctl_tiocexcl(port);
    }

    /// Whether it is one of Linux's pseudo-terminals.
    pub(crate) fn is_pseudo(port: &impl AsFd) -> bool {
        cfg!(target_os = "linux")
            && fstat(port).is_ok_and(|it| matches!(major(it.st_rdev), 136..=143))
    }

    /// Makes a byte with a parity or framing error read as NUL, which no number holds.
    ///
    /// serial2's raw mode checks no parity or drops such a byte, so 125 could read as 15. It also
    /// leaves the receiver and the modem lines as the last program did.
    pub(crate) fn mark_garbled_input(port: &SerialPort) -> io::Result<()> {
        let mut settings = termios::tcgetattr(port)?;
        settings.input_modes -= InputModes::IGNPAR | InputModes::PARMRK;
        settings.input_modes |= InputModes::INPCK;
        settings.control_modes |= ControlModes::CREAD | ControlModes::CLOCAL;
        #[cfg(target_os = "linux")]
        settings.control_modes.remove(ControlModes::CMSPAR);
        Ok(termios::tcsetattr(port, OptionalActions::Now, &settings)?)
    }

    /// Lets the port be opened again, although a reader may still hold this handle.
    pub(crate) fn release(port: &SerialPort) {
        // Closing the handle releases it too, only later.
        let _ = termios::ioctl_tiocnxcl(port);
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

    pub(crate) fn is_pseudo(_: &SerialPort) -> bool {
        false
    }

    pub(crate) fn mark_garbled_input(_: &SerialPort) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn release(_: &SerialPort) {}
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
    use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
    use serial2::{KeepSettings, SerialPort};

    #[test]
    fn a_barred_port_opens_to_nobody_until_it_is_released() -> std::io::Result<()> {
        // An administrator passes any bar, so this thread gives that up.
        let mut rights = capabilities(None)?;
        rights.effective -= CapabilitySet::SYS_ADMIN;
        set_capabilities(None, rights)?;
        let far_end = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        unlockpt(&far_end)?;
        let path = ptsname(&far_end, [])?.into_string().unwrap();
        let open = || {
            SerialPort::open(&path, KeepSettings)
                .map(drop)
                .map_err(|error| error.kind())
        };

        let port = super::open_exclusively(&path)?;
        assert_eq!(open(), Ok(()), "a pseudo-terminal is only locked");
        super::imp::bar_others(&port);
        assert_eq!(open(), Err(std::io::ErrorKind::ResourceBusy));
        super::release(&port);
        assert_eq!(open(), Ok(()));
        Ok(())
    }
}
