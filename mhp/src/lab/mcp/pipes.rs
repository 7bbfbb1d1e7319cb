//! The client's two streams, as rmcp's transport.
//!
//! rmcp's own bounds neither a frame's values nor the replies that go unread. It takes the later of
//! two equal keys, and leaves a request that it cannot parse unanswered.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::mpsc as blocking;

use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use super::bench::Bench;
use super::catalog::ESTOP;
use crate::codec::json::{self, Bounds};
use crate::codec::lines;
use crate::record::ErrorKind;
use crate::sync;

/// With this much unread, only a stop is started. With twice as much, replies are dropped.
const MOST_UNREAD: usize = 64 << 20;
/// What a reply costs beside its text while it waits.
const REPLY_BYTES: usize = 256;
const LONGEST_FAULTY_STOP: usize = 64 << 10;

pub(super) struct Pipes {
    bench: Arc<Bench>,
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    output: Output,
}

#[derive(Clone)]
struct Output {
    /// Each line, and who waits until it is written.
    lines: blocking::Sender<(Vec<u8>, oneshot::Sender<()>)>,
    unread: Arc<AtomicUsize>,
}

impl Pipes {
    pub(super) fn open(bench: Arc<Bench>, input: File, output: File) -> io::Result<Self> {
        let (output, (sender, messages)) = (Output::open(output)?, mpsc::channel(1));
        let (mut input, refusals) = (BufReader::new(input), output.clone());
        sync::spawn("mhp-mcp-input", move || {
            while let Ok(message) = next_message(&mut input, &refusals) {
                if message.is_some_and(|it| sender.blocking_send(it).is_err()) {
                    return;
                }
            }
        })?;
        Ok(Self {
            bench,
            messages,
            output,
        })
    }
}

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let written = self.output.post(&message);
        async { (written.await).map_err(|_| io::Error::other("the client does not read")) }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.messages.recv().await;
        if message.is_none() {
            // rmcp now waits up to five seconds for the calls that are under way, and does not tell
            // them. A script must not go on driving for that long.
            self.bench.end_scripts();
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        _ = self.output.enqueue(Vec::new()).await;
        Ok(())
    }
}

impl Output {
    fn open(mut file: File) -> io::Result<Self> {
        let (lines, queue) = blocking::channel();
        let output = Self {
            lines,
            unread: Arc::default(),
        };
        let unread = output.unread.clone();
        sync::spawn("mhp-mcp-output", move || {
            for (line, waiter) in queue {
                let written = file.write_all(&line);
                unread.fetch_sub(line.len() + REPLY_BYTES, SeqCst);
                if written.is_ok() {
                    _ = waiter.send(());
                }
            }
        })?;
        Ok(output)
    }

    fn post(&self, message: &ServerJsonRpcMessage) -> oneshot::Receiver<()> {
        match serde_json::to_string(message) {
            Ok(line) if self.unread.load(SeqCst) < 2 * MOST_UNREAD => {
                self.enqueue((line + "\n").into())
            }
            _ => oneshot::channel().1,
        }
    }

    fn enqueue(&self, line: Vec<u8>) -> oneshot::Receiver<()> {
        let (waiter, written) = oneshot::channel();
        self.unread.fetch_add(line.len() + REPLY_BYTES, SeqCst);
        _ = self.lines.send((line, waiter));
        written
    }

    fn refuse(&self, id: Option<RequestId>, code: ErrorCode, why: &str) {
        let error = ErrorData::new(code, format!("nothing was done: {why}"), None);
        drop(self.post(&JsonRpcMessage::error(error, id)));
    }
}

/// Reads one line. It gives nothing if that is blank, or has been refused.
fn next_message(
    input: &mut BufReader<File>,
    output: &Output,
) -> io::Result<Option<ClientJsonRpcMessage>> {
    let mut line = Vec::new();
    let parsed = match lines::read_frame(input, &mut line)? {
        Ok([]) => return Ok(None),
        Ok(frame) => parse(frame),
        Err(why) => Err(why),
    };
    match parsed {
        Ok(JsonRpcMessage::Request(it))
            if output.unread.load(SeqCst) >= MOST_UNREAD && !is_stop(&it.request) =>
        {
            let why = format!("{} MiB of replies are unread", MOST_UNREAD >> 20);
            output.refuse(Some(it.id), ErrorCode(ErrorKind::DeviceBusy.code()), &why);
        }
        Ok(message) => return Ok(Some(message)),
        Err(why) => {
            let mut head = Head::default();
            _ = serde_json::Deserializer::from_slice(&line).deserialize_map(&mut head);
            // Without a method it may be a response, whose id is one of ours.
            if let Some(id) = head.id.filter(|_| head.has_method) {
                output.refuse(Some(id), ErrorCode::INVALID_REQUEST, &why);
            } else if !head.is_whole {
                output.refuse(None, ErrorCode::PARSE_ERROR, &why);
            }
        }
    }
    Ok(None)
}

fn parse(frame: &[u8]) -> Result<ClientJsonRpcMessage, String> {
    let value = json::parse(frame, &Bounds::WIRE).or_else(|why| {
        // A stop is made whatever is wrong with its arguments.
        (frame.len() <= LONGEST_FAULTY_STOP)
            .then(|| serde_json::from_slice::<Value>(frame).ok())
            .flatten()
            .filter(|it| it["params"]["name"] == ESTOP)
            .ok_or_else(|| why.to_string())
    })?;
    serde_json::from_value(value).map_err(|_| "this is no message of MCP".into())
}

fn is_stop(request: &ClientRequest) -> bool {
    matches!(request, ClientRequest::CallToolRequest(call) if call.params.name == ESTOP)
}

/// What can be learnt from a frame that was refused, up to where it breaks off.
#[derive(Default)]
struct Head {
    id: Option<RequestId>,
    has_method: bool,
    is_whole: bool,
}

impl<'de> Visitor<'de> for &mut Head {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a message")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            self.has_method |= key == "method";
            match &*key {
                "id" => self.id = members.next_value()?,
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        self.is_whole = true;
        Ok(())
    }
}
