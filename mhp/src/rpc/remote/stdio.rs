//! A device in a child process, a line of JSON for each message.
//!
//! A caller reads its own reply, so a round trip wakes no other thread. While it does, it reads
//! for everybody. A standby reads events once the calls have paused.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::bad_target;
use super::inbox::Inbox;
use super::wire::{self, Failure, Message, REPLY, Transport};
use crate::os::server::{self, Input, Output, Server};
use crate::record::{Error, ErrorKind};
use crate::sync;

const CHUNK_BYTES: usize = 64 << 10;
/// How long after a call the standby takes over.
const TICK: Duration = Duration::from_millis(2);
/// How often an idle standby checks that it is still wanted.
const IDLE: Duration = Duration::from_secs(1);

pub(super) struct Stdio {
    // Dropped in this order: the end of its input asks the child to go, and it is read until it has.
    writer: Mutex<Writer>,
    _child: Server,
    replies: Closing,
    program: String,
}

struct Writer {
    input: Input,
    /// The last frame was given up halfway.
    is_mid_line: bool,
}

struct Closing(Arc<Replies>);

struct Replies {
    output: Output,
    inbox: Arc<Inbox>,
    state: Mutex<State>,
    /// For callers: a reply came, or the reader is free.
    arrived: Condvar,
    /// For the standby.
    wanted: Condvar,
}

#[derive(Default)]
struct State {
    /// It is here unless a thread is reading.
    reader: Option<Reader>,
    /// One entry for each caller that waits.
    awaited: Vec<(u64, Option<Message>)>,
    /// A caller has read since the standby last looked.
    is_busy: bool,
    has_ended: bool,
    /// The child's input is closed, which may show before its output ends.
    is_deaf: bool,
}

struct Reader {
    chunk: Box<[u8]>,
    /// The start of a line. One past the bound stops growing, and fails to parse.
    line: Vec<u8>,
}

impl Stdio {
    pub(super) fn start(
        command: &str,
        folder: Option<&Path>,
        inbox: &Arc<Inbox>,
    ) -> Result<Self, Error> {
        let words = shell_words::split(command)
            .map_err(|why| bad_target(format!("cannot split `{command}` into words: {why}")))?;
        let [program, arguments @ ..] = &words[..] else {
            return Err(bad_target("give a command after `stdio:`"));
        };
        let failed = |why| {
            Error::new(
                ErrorKind::Failed,
                format!("cannot start `{program}`: {why}"),
            )
        };
        let mut command = Command::new(program);
        command.args(arguments);
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        let (child, input, output) = server::spawn(command).map_err(failed)?;
        let replies = Arc::new(Replies {
            output,
            inbox: inbox.clone(),
            state: Mutex::default(),
            arrived: Condvar::new(),
            wanted: Condvar::new(),
        });
        replies.state.lock().reader = Some(Reader {
            chunk: vec![0; CHUNK_BYTES].into(),
            line: Vec::new(),
        });
        let is_mid_line = false;
        let stdio = Self {
            writer: Mutex::new(Writer { input, is_mid_line }),
            _child: child,
            replies: Closing(replies.clone()),
            program: program.clone(),
        };
        sync::spawn("mhp-remote", move || replies.stand_by()).map_err(failed)?;
        Ok(stdio)
    }

    fn send(&self, mut frame: Vec<u8>, deadline: Instant) -> Result<(), Failure> {
        let stuck =
            |why: &dyn std::fmt::Display| format!("`{}` takes no input: {why}", self.program);
        let mut writer = (self.writer.try_lock_until(deadline))
            .ok_or_else(|| Failure::not_sent(stuck(&"timed out")))?;
        if writer.is_mid_line {
            frame.insert(0, b'\n');
        }
        frame.push(b'\n');
        let mut rest = &frame[..];
        let written = writer.input.write(&mut rest, deadline);
        if (written.as_ref()).is_err_and(|why| why.kind() == std::io::ErrorKind::BrokenPipe) {
            self.replies.0.state.lock().is_deaf = true;
        }
        match written {
            Err(why) if rest.len() == frame.len() => Err(Failure::not_sent(stuck(&why))),
            written => {
                writer.is_mid_line = written.is_err();
                written.map_err(|why| Failure::lost(stuck(&why)))
            }
        }
    }

    fn receive(&self, id: u64, deadline: Instant) -> Result<Message, Failure> {
        let replies = &self.replies.0;
        let mut state = replies.state.lock();
        loop {
            if let Some(reply) = state.slot(id).and_then(Option::take) {
                return Ok(reply);
            } else if state.has_ended {
                return Err(Failure::lost(format_args!("`{}` ended", self.program)));
            } else if Instant::now() >= deadline {
                return Err(Failure::lost("timed out"));
            } else if state.reader.is_some() {
                replies.read(&mut state, Some(deadline));
                state.is_busy = true;
            } else {
                replies.arrived.wait_until(&mut state, deadline);
            }
        }
    }
}

impl Transport for Stdio {
    fn exchange(&self, id: u64, frame: Vec<u8>, patience: Duration) -> Result<Message, Failure> {
        let deadline = Instant::now() + patience;
        let mut state = self.replies.0.state.lock();
        if state.has_ended {
            let why = format_args!("`{}` has ended; connect again", self.program);
            return Err(Failure::not_sent(why));
        }
        state.awaited.push((id, None));
        drop(state);
        let reply = (self.send(frame, deadline)).and_then(|()| self.receive(id, deadline));
        (self.replies.0.state.lock().awaited).retain(|(other, _)| *other != id);
        reply
    }

    fn listen(&self) {
        self.replies.0.state.lock().is_busy = false;
        self.replies.0.wanted.notify_one();
    }

    fn await_listening(&self, _: Duration) -> Result<(), Error> {
        Ok(())
    }

    fn may_recover(&self) -> bool {
        let state = self.replies.0.state.lock();
        !(state.has_ended || state.is_deaf)
    }

    fn is_lossy(&self) -> bool {
        false
    }
}

impl Replies {
    fn stand_by(&self) {
        let mut state = self.state.lock();
        while !state.has_ended {
            if std::mem::take(&mut state.is_busy) || state.reader.is_none() {
                self.wanted.wait_for(&mut state, TICK);
            } else {
                // It waits without the reader, so that the next caller finds that free.
                MutexGuard::unlocked(&mut state, || self.output.wait(Instant::now() + IDLE));
                self.read(&mut state, None);
            }
        }
    }

    /// Reads once, if no other thread is reading, and hands out what came.
    fn read(&self, state: &mut MutexGuard<'_, State>, deadline: Option<Instant>) {
        let Some(mut reader) = state.reader.take() else {
            return;
        };
        let is_open = MutexGuard::unlocked(state, || {
            if let Some(deadline) = deadline {
                self.output.wait(deadline);
            }
            reader.read(&self.output, |line| self.deliver(line))
        });
        state.reader = Some(reader);
        if !is_open {
            state.has_ended = true;
            self.inbox.close();
        }
        self.arrived.notify_all();
    }

    /// A line that holds no message is skipped.
    fn deliver(&self, line: &[u8]) {
        if self.inbox.skim(line) {
            return;
        }
        let Some(message) = wire::parse(line) else {
            return;
        };
        if message.contains_key("method") {
            self.inbox.receive(message);
        } else if let Some(id) = message.get("id").and_then(|id| id.as_u64())
            && let Some(slot) = self.state.lock().slot(id)
        {
            *slot = Some(message);
        }
    }
}

impl State {
    fn slot(&mut self, id: u64) -> Option<&mut Option<Message>> {
        (self.awaited.iter_mut()).find_map(|(other, slot)| (*other == id).then_some(slot))
    }
}

impl Reader {
    /// False at the end.
    fn read(&mut self, output: &Output, deliver: impl Fn(&[u8])) -> bool {
        let Some(mut chunk) = output.read(&mut self.chunk) else {
            return false;
        };
        while !chunk.is_empty() {
            let end = memchr::memchr(b'\n', chunk).map_or(chunk.len(), |at| at + 1);
            let (piece, rest) = chunk.split_at(end);
            chunk = rest;
            if self.line.len() <= REPLY.max_bytes {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                deliver(&self.line);
                self.line.clear();
                self.line.shrink_to(4 * CHUNK_BYTES);
            }
        }
        true
    }
}

/// A grandchild may hold the pipe open, so the standby cannot count on its end.
impl Drop for Closing {
    fn drop(&mut self) {
        self.0.state.lock().has_ended = true;
        self.0.inbox.close();
    }
}
