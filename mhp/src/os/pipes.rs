//! Waits for pipes, and for another thread to say that something changed.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::ioctl_fionbio;

/// Wakes the one thread that waits on it. A ring before the wait is not lost.
pub(crate) struct Bell(PipeReader, PipeWriter);

impl Bell {
    pub(crate) fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        ioctl_fionbio(&reader, true)?;
        ioctl_fionbio(&writer, true)?;
        Ok(Self(reader, writer))
    }

    pub(crate) fn ring(&self) {
        // A full pipe is ringing already.
        _ = (&self.1).write(&[0]);
    }

    /// Waits for a ring, the timeout, room in `writer` or news from `readers`, and says which of
    /// those have news. It may return early.
    pub(crate) fn wait(
        &self,
        readers: [Option<&PipeReader>; 2],
        writer: Option<&PipeWriter>,
        timeout: Duration,
    ) -> [bool; 2] {
        let reading = |pipe| PollFd::new(pipe, PollFlags::IN);
        let bell = || reading(&self.0);
        let [first, second] = readers.map(|pipe| pipe.map_or_else(bell, reading));
        let room = writer.map_or_else(bell, |pipe| PollFd::new(pipe, PollFlags::OUT));
        let mut watched = [bell(), first, second, room];
        let count = match (readers[1], writer) {
            (None, None) => 2,
            _ => watched.len(),
        };
        let timeout = Timespec::try_from(timeout).ok();
        _ = poll(&mut watched[..count], timeout.as_ref());
        let has_news = |index: usize| !watched[index].revents().is_empty();
        if has_news(0) {
            _ = (&self.0).read(&mut [0; 64]);
        }
        [0, 1].map(|index| readers[index].is_some() && has_news(index + 1))
    }
}

/// What one read gives: some bytes, perhaps none yet, or `None` once the stream has ended.
pub(crate) fn read<'a>(mut pipe: &PipeReader, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    match pipe.read(buffer) {
        Ok(count @ 1..) => Some(&buffer[..count]),
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Some(&[]),
        _ => None,
    }
}
