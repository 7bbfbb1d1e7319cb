//! Writing to a client that may not be reading.

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};

use rmcp::ErrorData;
use rmcp::model::{ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use tokio::sync::oneshot;

use crate::os::process::write_without_waiting;
use crate::sync::{self, Mutex};

/// With this much unread, only a stop is started. With twice as much, replies are dropped.
pub(super) const MOST_UNREAD: usize = 64 << 20;
/// What a reply costs beside its text while it waits.
const REPLY_BYTES: usize = 256;
const MOST_SPARE_BYTES: usize = 256 << 10;

pub(super) struct Output {
    stream: Arc<Stream>,
    /// What the client had no room for, and who waits until it is written.
    backlog: mpsc::Sender<(Vec<u8>, oneshot::Sender<()>)>,
    /// The line that is being begun. Its lock keeps lines whole and in order.
    line: Mutex<Vec<u8>>,
}

struct Stream {
    file: File,
    /// The cost of the backlog.
    unread: AtomicUsize,
}

impl Output {
    pub(super) fn open(file: File) -> io::Result<Arc<Self>> {
        let (backlog, queue) = mpsc::channel();
        let unread = AtomicUsize::new(0);
        let stream = Arc::new(Stream { file, unread });
        let output = Self {
            stream: stream.clone(),
            backlog,
            line: Mutex::default(),
        };
        sync::spawn("mhp-mcp-output", move || {
            for (rest, waiter) in queue {
                let written = (&stream.file).write_all(&rest);
                stream.unread.fetch_sub(rest.len() + REPLY_BYTES, SeqCst);
                if written.is_ok() {
                    _ = waiter.send(());
                }
            }
        })?;
        Ok(output.into())
    }

    pub(super) fn unread(&self) -> usize {
        self.stream.unread.load(SeqCst)
    }

    /// Writes what the client has room for, and leaves the rest to a thread that can wait.
    pub(super) fn post(&self, message: &ServerJsonRpcMessage) -> oneshot::Receiver<()> {
        let (waiter, written) = oneshot::channel();
        let mut line = self.line.lock();
        if self.unread() < 2 * MOST_UNREAD && serde_json::to_writer(&mut *line, message).is_ok() {
            line.push(b'\n');
            let taken = match self.unread() {
                0 => write_without_waiting(&self.stream.file, &line),
                _ => 0,
            };
            match &line[taken..] {
                [] => _ = waiter.send(()),
                rest => self.defer(rest, waiter),
            }
        }
        line.clear();
        line.shrink_to(MOST_SPARE_BYTES);
        written
    }

    pub(super) fn refuse(&self, id: Option<RequestId>, code: ErrorCode, why: &str) {
        let error = ErrorData::new(code, format!("nothing was done: {why}"), None);
        drop(self.post(&JsonRpcMessage::error(error, id)));
    }

    pub(super) fn flush(&self) -> oneshot::Receiver<()> {
        let (waiter, written) = oneshot::channel();
        self.defer(&[], waiter);
        written
    }

    fn defer(&self, rest: &[u8], waiter: oneshot::Sender<()>) {
        self.stream
            .unread
            .fetch_add(rest.len() + REPLY_BYTES, SeqCst);
        _ = self.backlog.send((rest.to_vec(), waiter));
    }
}
