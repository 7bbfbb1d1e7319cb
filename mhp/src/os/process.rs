//! The standard streams and signals of a process that serves a device.

use std::fs::File;
use std::io;

/// Takes standard input and output for the wire. What is printed from now on goes to standard
/// error, so that it cannot break a frame.
#[cfg(unix)]
pub(crate) fn claim_stdio() -> io::Result<(File, File)> {
    use std::os::fd::AsFd;

    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    Ok((input.into(), output.into()))
}

/// Writes as much of `bytes` as there is room for, and says how much. That is nothing after an error,
/// or where the system cannot promise not to wait.
#[cfg(feature = "mcp")]
pub(crate) fn write_without_waiting(file: &File, bytes: &[u8]) -> usize {
    #[cfg(target_os = "linux")]
    {
        // `O_NONBLOCK` would also hold for whoever shares the stream.
        let (here, flags) = (u64::MAX, rustix::io::ReadWriteFlags::NOWAIT);
        rustix::io::pwritev2(file, &[io::IoSlice::new(bytes)], here, flags).unwrap_or(0)
    }
    #[cfg(not(target_os = "linux"))]
    {
        _ = (file, bytes);
        0
    }
}

/// Calls `shut_down`, on a thread of its own, when the process is first asked to end.
pub(crate) fn on_termination(shut_down: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut shut_down = Some(shut_down);
    on_each_termination(move || shut_down.take().map_or((), |shut_down| shut_down()))
}

/// Calls `react`, on a thread of its own, each time that the process is asked to end.
#[cfg(unix)]
pub(crate) fn on_each_termination(mut react: impl FnMut() + Send + 'static) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let watch = move || signals.forever().for_each(|_| react());
    std::thread::Builder::new()
        .name("mhp-signals".into())
        .spawn(watch)
        .map(drop)
}

#[cfg(not(unix))]
pub(crate) fn claim_stdio() -> io::Result<(File, File)> {
    Err(io::Error::other(
        "serving on standard input needs Unix; use `Device::serve`",
    ))
}

#[cfg(not(unix))]
pub(crate) fn on_each_termination(_: impl FnMut() + Send + 'static) -> io::Result<()> {
    Err(io::Error::other("stopping on a signal needs Unix"))
}
