//! Cuts a stream of bytes into frames.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::block::{self, Header, invalid};
use super::{Connection, LineConfig};
use crate::sync::{Instant, Mutex};

/// The longest that one call on a [`Medium`] blocks. Deadlines are checked between calls.
pub(super) const TICK: Duration = Duration::from_millis(10);
/// The silence that ends the drain at open.
const QUIET: Duration = Duration::from_millis(30);
/// The longest that the drain at open lasts, for an instrument that is never silent.
const LONGEST_DRAIN: Duration = Duration::from_millis(250);
/// The longest that a block's payload may keep trickling in.
const LONGEST_BLOCK: Duration = Duration::from_secs(600);
const CHUNK: usize = 16 << 10;

/// A socket or a serial port.
pub(super) trait Medium: Send + Sync + 'static {
    fn read_some(&self, buffer: &mut [u8]) -> io::Result<usize>;
    fn write_some(&self, bytes: &[u8]) -> io::Result<usize>;
    fn has_input(&self) -> bool;
    fn close(&self);
}

pub(super) struct Framed<M> {
    medium: M,
    eol: String,
    bare: Option<String>,
    ending: Ending,
    max_reply: usize,
    write_timeout: Duration,
    inbox: Mutex<Inbox>,
    closed: AtomicBool,
}

/// How a reply ends.
enum Ending {
    Terminator(Vec<u8>),
    /// A terminator that counts only at the start of a line.
    Prompt(Vec<u8>),
    Length(usize),
}

struct Inbox {
    /// Holds at most `max_reply` and a chunk.
    bytes: Vec<u8>,
    /// No frame ends within this many bytes.
    searched: usize,
    /// A block's terminator may come late, or never.
    after_block: bool,
    chunk: Box<[u8]>,
}

impl Ending {
    fn of(config: &LineConfig) -> Self {
        let terminator = config.reply_eol.as_deref().unwrap_or(config.terminator());
        match (config.reply_length, &config.prompt) {
            (Some(length), _) => Self::Length(length),
            (_, Some(prompt)) => Self::Prompt(prompt.as_bytes().into()),
            // Instruments that want both often answer with the second alone.
            _ if terminator == "\r\n" => Self::Terminator(b"\n".into()),
            _ => Self::Terminator(terminator.into()),
        }
    }

    /// The first whole frame, and how many bytes it takes up.
    fn find<'b>(&self, bytes: &'b [u8], searched: usize) -> Option<(&'b [u8], usize)> {
        let (mark, anywhere) = match self {
            Self::Length(length) => return Some((bytes.get(..*length)?, *length)),
            Self::Terminator(mark) => (mark, true),
            Self::Prompt(mark) => (mark, false),
        };
        let at = (searched.saturating_sub(mark.len())..bytes.len()).find(|&at| {
            bytes[at] == mark[0]
                && bytes[at..].starts_with(mark)
                && (anywhere || bytes[..at].last().is_none_or(is_line_break))
        })?;
        let frame = &bytes[line_breaks(&bytes[..at])..at];
        let breaks = frame.iter().rev().take_while(|byte| is_line_break(byte));
        Some((&frame[..frame.len() - breaks.count()], at + mark.len()))
    }
}

impl Inbox {
    fn consume(&mut self, length: usize) {
        self.bytes.drain(..length);
        self.searched = 0;
    }

    fn take_frame(&mut self, ending: &Ending) -> Option<String> {
        while let Some((frame, length)) = ending.find(&self.bytes, self.searched) {
            let frame = decode(frame);
            self.consume(length);
            if !(std::mem::take(&mut self.after_block) && frame.is_empty()) {
                return Some(frame);
            }
        }
        self.searched = self.bytes.len();
        None
    }

    /// Drops the terminator of the block before, if it has come.
    fn finish_block(&mut self, ending: &Ending) {
        if self.after_block
            && let Some(([], length)) = ending.find(&self.bytes, 0)
        {
            self.consume(length);
            self.after_block = false;
        }
    }
}

impl<M: Medium> Framed<M> {
    /// Discards what the instrument said before anyone asked.
    pub(super) fn open(medium: M, config: &LineConfig) -> io::Result<Arc<dyn Connection>> {
        let framed = Self {
            medium,
            eol: config.terminator().into(),
            bare: config.bare.clone(),
            ending: Ending::of(config),
            max_reply: config.max_reply,
            write_timeout: Duration::from_secs_f64(config.write_timeout),
            inbox: Mutex::new(Inbox {
                bytes: Vec::new(),
                searched: 0,
                after_block: false,
                chunk: vec![0; CHUNK].into(),
            }),
            closed: AtomicBool::new(false),
        };
        let limit = Instant::now() + LONGEST_DRAIN;
        loop {
            let deadline = limit.min(Instant::now() + QUIET);
            let drained = framed.read(&mut framed.inbox.lock().chunk, deadline);
            match drained {
                Ok(_) if Instant::now() < limit => {}
                Err(error) if error.kind() != ErrorKind::TimedOut => {
                    return Err(io::Error::other(format!(
                        "the connection ended as it opened: {error}; check that no other program is connected"
                    )));
                }
                _ => return Ok(Arc::new(framed)),
            }
        }
    }

    /// Repeats `call` until it moves some bytes.
    fn persist(
        &self,
        deadline: Instant,
        mut call: impl FnMut() -> io::Result<usize>,
    ) -> io::Result<usize> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        while !self.closed.load(Relaxed) {
            match call() {
                Ok(0) => return Err(io::Error::other("the instrument hung up")),
                Err(error) if matches!(error.kind(), TimedOut | WouldBlock | Interrupted) => {
                    if Instant::now() >= deadline {
                        return Err(TimedOut.into());
                    }
                }
                result => return result,
            }
        }
        Err(ErrorKind::NotConnected.into())
    }

    fn read(&self, buffer: &mut [u8], deadline: Instant) -> io::Result<usize> {
        self.persist(deadline, || self.medium.read_some(buffer))
    }

    fn fill(&self, inbox: &mut Inbox, deadline: Instant) -> io::Result<()> {
        if inbox.bytes.len() > self.max_reply {
            return Err(invalid(format!(
                "a reply has not ended after {} bytes; check the link's `eol`, or raise `max_reply`",
                self.max_reply
            )));
        }
        let length = self.read(&mut inbox.chunk, deadline)?;
        inbox.bytes.extend_from_slice(&inbox.chunk[..length]);
        Ok(())
    }

    /// Reads until `take` finds what it wants. A trickle of bytes does not extend the time.
    fn fill_until<T>(
        &self,
        inbox: &mut Inbox,
        timeout: Duration,
        mut take: impl FnMut(&mut Inbox) -> io::Result<Option<T>>,
    ) -> io::Result<T> {
        let deadline = Instant::now() + timeout;
        let mut is_late = false;
        loop {
            match take(inbox)? {
                Some(found) => return Ok(found),
                None if is_late => return Err(ErrorKind::TimedOut.into()),
                None => is_late = Instant::now() >= deadline,
            }
            self.fill(inbox, deadline)?;
        }
    }
}

impl<M: Medium> Connection for Framed<M> {
    fn send(&self, text: &str) -> io::Result<()> {
        self.send_all(&[text])
    }

    fn send_all(&self, texts: &[&str]) -> io::Result<()> {
        let mut frames =
            String::with_capacity(texts.iter().map(|it| it.len() + self.eol.len()).sum());
        for &text in texts {
            let is_bare = self.bare.as_deref() == Some(text);
            frames.extend([text, if is_bare { "" } else { &self.eol }]);
        }
        let deadline = Instant::now() + self.write_timeout;
        let mut rest = frames.as_bytes();
        while !rest.is_empty() {
            match self.persist(deadline, || self.medium.write_some(rest)) {
                Ok(length) if length == rest.len() || Instant::now() < deadline => {
                    rest = &rest[length..];
                }
                Err(error) if error.kind() != ErrorKind::TimedOut => return Err(error),
                _ => {
                    return Err(io::Error::other(format!(
                        "the instrument did not take a frame within {:?}",
                        self.write_timeout
                    )));
                }
            }
        }
        Ok(())
    }

    fn receive(&self, timeout: Duration) -> io::Result<String> {
        let take = |inbox: &mut Inbox| Ok(inbox.take_frame(&self.ending));
        self.fill_until(&mut self.inbox.lock(), timeout, take)
    }

    /// Once the payload has begun, `timeout` bounds each silence.
    fn receive_block(&self, timeout: Duration, most: usize, into: &mut Vec<u8>) -> io::Result<()> {
        let inbox = &mut *self.inbox.lock();
        let Header { start, length } = self.fill_until(inbox, timeout, |inbox| {
            inbox.finish_block(&self.ending);
            let skipped = line_breaks(&inbox.bytes);
            let header = block::header(&inbox.bytes[skipped..], most)?;
            Ok(header.inspect(|_| inbox.consume(skipped)))
        })?;
        let kept = into.len();
        into.resize(kept + length, 0);
        let payload = &mut into[kept..];
        let mut filled = length.min(inbox.bytes.len() - start);
        payload[..filled].copy_from_slice(&inbox.bytes[start..start + filled]);
        inbox.consume(start + filled);
        let limit = Instant::now() + LONGEST_BLOCK;
        while filled < length {
            match self.read(&mut payload[filled..], Instant::now() + timeout) {
                Ok(more) if Instant::now() < limit => filled += more,
                Err(error) if error.kind() != ErrorKind::TimedOut => return Err(error),
                _ => {
                    let message = format!("a block stalled after {filled} of its {length} bytes");
                    return Err(invalid(message));
                }
            }
        }
        inbox.after_block = true;
        Ok(())
    }

    fn poll(&self) -> io::Result<()> {
        let inbox = &mut *self.inbox.lock();
        while inbox.bytes.len() <= self.max_reply && self.medium.has_input() {
            self.fill(inbox, Instant::now())?;
        }
        Ok(())
    }

    fn discard(&self) -> bool {
        let inbox = &mut *self.inbox.lock();
        inbox.finish_block(&self.ending);
        let length = inbox.bytes.len();
        let is_text = line_breaks(&inbox.bytes) < length;
        inbox.consume(length);
        is_text
    }

    fn close(&self) {
        self.closed.store(true, Relaxed);
        self.medium.close();
    }
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// How many line breaks `bytes` begin with.
fn line_breaks(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| is_line_break(byte)).count()
}

/// What is not UTF-8 is Latin-1, in which older instruments write `°` and `µ`.
fn decode(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.into(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    }
}
