//! The client's two streams, as rmcp's transport.
//!
//! rmcp's own bounds neither a frame's values nor the replies that go unread. It takes the later of
//! two equal keys, and leaves a request that it cannot parse unanswered.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader};
use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, ClientRequest, ErrorCode, JsonRpcMessage, RequestId, ServerJsonRpcMessage,
};
use rmcp::transport::Transport;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use tokio::sync::mpsc;

use super::bench::Bench;
use super::catalog::ESTOP;
use super::output::{MOST_UNREAD, Output};
use crate::codec::json::{self, Bounds};
use crate::codec::lines;
use crate::record::ErrorKind;
use crate::sync;

const LONGEST_FAULTY_STOP: usize = 64 << 10;

pub(super) struct Pipes {
    bench: Arc<Bench>,
    messages: mpsc::Receiver<ClientJsonRpcMessage>,
    output: Arc<Output>,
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
        _ = self.output.flush().await;
        Ok(())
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
            if output.unread() >= MOST_UNREAD && !is_stop(&it.request) =>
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
    decode(value).map_err(|_| "this is no message of MCP".into())
}

/// A tool's arguments go around rmcp's reader, which would copy them for each type that it tries.
fn decode(mut value: Value) -> serde_json::Result<ClientJsonRpcMessage> {
    let is_call = value["method"] == "tools/call";
    let arguments = (value.get_mut("params").filter(|_| is_call))
        .and_then(|params| params.get_mut("arguments")?.as_object_mut())
        .map(std::mem::take);
    let mut message = serde_json::from_value(value)?;
    if let JsonRpcMessage::Request(it) = &mut message
        && let ClientRequest::CallToolRequest(call) = &mut it.request
    {
        call.params.arguments = arguments;
    }
    Ok(message)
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
