//! Calls and their replies, over any transport.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codec::Quoting;
use crate::codec::json::{self, Bounds};
use crate::record::{Error, ErrorKind};

/// A reply can hold a job's result twice, or every job that a device remembers.
pub(super) const REPLY: Bounds = Bounds {
    max_bytes: 64 << 20,
    max_depth: 100,
    max_nodes: 4_000_000,
};
/// How often a call that is safe to repeat is sent.
const ATTEMPTS: u32 = 3;
/// How long such a call waits before it is sent again. Its last attempt has the whole timeout.
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub(super) type Message = Map<String, Value>;

pub(super) trait Transport: Send + Sync {
    /// Sends the frame at most once, and gives the message that answers `id`.
    fn exchange(&self, id: u64, frame: Vec<u8>, patience: Duration) -> Result<Message, Failure>;

    /// Someone is about to wait for events, which must reach the inbox from now on.
    fn listen(&self);

    /// Waits until events do reach the inbox.
    fn await_listening(&self, patience: Duration) -> Result<(), Error>;

    /// Whether a call that failed may fare better the next time.
    fn may_recover(&self) -> bool;

    /// Whether a frame can be lost while later ones arrive.
    fn is_lossy(&self) -> bool;
}

/// Why a call has no result.
pub(super) enum Failure {
    /// The device provably never took it up.
    NotSent(Error),
    /// It may have, and its answer is missing.
    Lost(Error),
    Answered(Error),
}

impl Failure {
    pub(super) fn not_sent(why: impl std::fmt::Display) -> Self {
        Self::NotSent(unanswered("not_sent", format!("nothing was sent: {why}")))
    }

    pub(super) fn lost(why: impl std::fmt::Display) -> Self {
        let message = format!("the device's reply was lost: {why}");
        Self::Lost(unanswered("reply_lost", message))
    }
}

fn unanswered(reason: &str, message: String) -> Error {
    Error::new(ErrorKind::Failed, message).with("reason", reason)
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let (Failure::NotSent(error) | Failure::Lost(error) | Failure::Answered(error)) = failure;
        error
    }
}

pub(super) struct Wire {
    pub(super) transport: Box<dyn Transport>,
    pub(super) timeout: Duration,
    calls: AtomicU64,
    /// When the first of the calls that have gone unanswered was made.
    silent_since: Mutex<Option<Instant>>,
}

impl Wire {
    pub(super) fn new(transport: Box<dyn Transport>, timeout: Duration) -> Self {
        Self {
            transport,
            timeout,
            calls: AtomicU64::new(1),
            silent_since: Mutex::default(),
        }
    }

    /// Sends the call once.
    pub(super) fn call(&self, method: &str, params: &impl Serialize) -> Result<Value, Failure> {
        self.call_within(method, params, self.timeout)
    }

    /// For a call that is safe to repeat: sends it again if it may have been lost on the way.
    pub(super) fn insist(&self, method: &str, params: &impl Serialize) -> Result<Value, Failure> {
        self.insist_within(method, params, self.timeout)
    }

    pub(super) fn insist_within(
        &self,
        method: &str,
        params: &impl Serialize,
        patience: Duration,
    ) -> Result<Value, Failure> {
        for _ in (1..ATTEMPTS).filter(|_| self.transport.is_lossy()) {
            match self.call_within(method, params, patience.min(RETRY_AFTER)) {
                Err(Failure::Lost(_) | Failure::NotSent(_)) => {}
                answer => return answer,
            }
        }
        self.call_within(method, params, patience)
    }

    pub(super) fn call_within(
        &self,
        method: &str,
        params: &impl Serialize,
        patience: Duration,
    ) -> Result<Value, Failure> {
        let id = self.calls.fetch_add(1, Relaxed);
        let frame = frame(id, method, params)?;
        let start = Instant::now();
        let reply = self.transport.exchange(id, frame, patience);
        let mut silent_since = self.silent_since.lock();
        *silent_since = reply.is_err().then(|| silent_since.unwrap_or(start));
        drop(silent_since);
        let mut reply = reply?;
        match (reply.remove("result"), reply.get("error")) {
            (Some(result), None | Some(Value::Null)) => Ok(result),
            (None, Some(error)) => {
                Err(Error::deserialize(error).map_or_else(Failure::lost, Failure::Answered))
            }
            _ => Err(Failure::lost("it must hold either a result or an error")),
        }
    }

    /// The device has ended, or has answered nothing for a whole timeout.
    pub(super) fn is_gone(&self) -> bool {
        !self.transport.may_recover()
            || (self.silent_since.lock()).is_some_and(|since| since.elapsed() >= self.timeout)
    }
}

fn frame(id: u64, method: &str, params: &impl Serialize) -> Result<Vec<u8>, Failure> {
    #[derive(Serialize)]
    struct Request<'a, P> {
        jsonrpc: &'static str,
        id: u64,
        method: &'a str,
        params: P,
    }
    let request = Request {
        jsonrpc: "2.0",
        id,
        method,
        params,
    };
    let mut frame = Vec::with_capacity(256);
    json::write(&mut frame, &request).map_err(Failure::not_sent)?;
    // A device cannot say which call it failed to parse, so one past its bounds is kept here.
    if depth(&frame) > Bounds::WIRE.max_depth || frame.len() > Bounds::WIRE.max_nodes {
        json::parse(&frame, &Bounds::WIRE).map_err(Failure::not_sent)?;
    }
    Ok(frame)
}

/// How many arrays and objects lie inside one another in a frame that we wrote.
fn depth(frame: &[u8]) -> usize {
    let (mut quoting, mut depth, mut deepest) = (Quoting::default(), 0, 0);
    for &byte in frame {
        match byte {
            b'[' | b'{' if !quoting.is_quoted() => depth += 1,
            b']' | b'}' if !quoting.is_quoted() => {
                (deepest, depth) = (deepest.max(depth), depth - 1)
            }
            _ => {}
        }
        quoting.pass(byte);
    }
    deepest
}

/// The message in a frame, if it holds one.
pub(super) fn parse(frame: &[u8]) -> Option<Message> {
    let parsed = json::parse(frame, &REPLY).or_else(|_| json::parse(&finite(frame), &REPLY));
    match parsed {
        Ok(Value::Object(message)) => Some(message),
        _ => None,
    }
}

/// The frame with null for each bare `NaN` and `Infinity`, which Python writes.
fn finite(mut frame: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(frame.len());
    let mut quoting = Quoting::default();
    while let [byte, rest @ ..] = frame {
        let mut words = ["NaN", "Infinity", "-Infinity"].into_iter();
        if !quoting.is_quoted()
            && let Some(rest) = words.find_map(|it| frame.strip_prefix(it.as_bytes()))
        {
            out.extend(b"null");
            frame = rest;
            continue;
        }
        quoting.pass(*byte);
        out.push(*byte);
        frame = rest;
    }
    out
}

/// Takes a key out of a result. It is null if there is none.
pub(super) fn take(result: &mut Value, key: &str) -> Value {
    result.get_mut(key).map(Value::take).unwrap_or_default()
}

pub(super) fn decode<T: serde::de::DeserializeOwned>(value: Value) -> Result<T, Error> {
    serde_json::from_value(value).map_err(|why| {
        let message = format!("the device's answer is not in the protocol's form: {why}");
        Error::new(ErrorKind::Failed, message)
    })
}
