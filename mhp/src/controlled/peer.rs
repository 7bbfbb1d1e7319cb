//! The seam between the controlled client and whatever answers it.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::Cancellation;

/// An MCP server under the client's control. A peer in this process needs only [`exchange`].
///
/// A request is *retired* once [`exchange`] has returned and [`retains`] is false. That ends the
/// software's part in it, and says nothing of the instrument.
///
/// [`exchange`]: Self::exchange
/// [`retains`]: Self::retains
///
/// ```
/// use std::sync::Arc;
///
/// use mhp::controlled::{Bridge, Peer, Request, Unanswered};
/// use mhp::serde_json::Value;
/// use mhp_fixtures::rigol::{FakeServer, Rigol};
///
/// struct Traced(FakeServer);
///
/// impl Peer for Traced {
///     fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
///         eprintln!("{:?} on {:?}", request.method, request.lane);
///         self.0.exchange(request)
///     }
/// }
///
/// let bridge = Bridge::new(Arc::new(Traced(FakeServer::default())));
/// let scope = Rigol::over(bridge.clone()).start()?;
/// scope.control()?.invoke(Rigol::IDENTIFY, ()).run()?;
/// bridge.close();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Peer: Send + Sync + 'static {
    /// Sends `request` at most once, and returns the whole JSON-RPC response, even an error.
    ///
    /// One call per [`Lane`] may be under way, and neither may wait for the other.
    fn exchange(&self, request: &Request) -> Result<Value, Unanswered>;

    /// Whether [`exchange`](Self::exchange) always returns at the deadline and on cancellation.
    /// If not, the client calls it on a worker that it can leave behind.
    fn is_punctual(&self) -> bool {
        false
    }

    /// Whether the peer may still be working on a request that it left [`Unanswered::Unknown`].
    fn retains(&self, _id: RequestId) -> bool {
        false
    }

    /// Runs `commit` if the peer is live, and keeps it from being lost meanwhile; or says why not.
    ///
    /// A lost peer is never live again, so a proof committed here stands until [`loss`](Self::loss)
    /// has an answer. Take the client's lock first, and do not call the peer from `commit`.
    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        commit();
        Ok(())
    }

    /// Why the peer is lost for good, if it is.
    fn loss(&self) -> Option<String> {
        None
    }

    /// Sets the one listener that hears when a live peer is lost, even while idle. It is called on
    /// a thread of the peer's, with no lock held. Set it before the first exchange.
    fn on_loss(&self, _listener: Box<dyn FnOnce(&str) + Send>) {}

    /// Tells the peer that one of its results was invalid. A peer that owns a process is then lost.
    fn distrust(&self, _why: &str) {}

    /// Begins to free what the peer owns. It may be repeated, and a punctual peer does not block.
    fn close(&self) {}

    /// Whether everything that [`close`](Self::close) frees was seen to end.
    fn is_released(&self) -> bool {
        true
    }
}

/// One JSON-RPC request. It serializes as the message that goes on the wire.
///
/// [`Peer`] has an example.
#[derive(Clone, Debug)]
pub struct Request {
    /// The identity that the response must repeat.
    pub id: RequestId,
    /// What is asked.
    pub method: Method,
    /// Which of the two pending places it takes.
    pub lane: Lane,
    /// When the caller stops waiting. Passing it does not end the request.
    pub deadline: Instant,
    /// How the caller gives up sooner.
    pub cancellation: Cancellation,
}

impl Request {
    /// A request with a fresh identity, due `timeout` from now.
    pub fn new(method: Method, lane: Lane, timeout: Duration) -> Self {
        Self {
            id: RequestId::fresh(),
            method,
            lane,
            deadline: Instant::now() + timeout,
            cancellation: Cancellation::default(),
        }
    }
}

impl Serialize for Request {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Params<'a> {
            name: &'a str,
            arguments: &'a Map<String, Value>,
        }
        let mut message = serializer.serialize_map(None)?;
        message.serialize_entry("jsonrpc", "2.0")?;
        message.serialize_entry("id", &self.id)?;
        match &self.method {
            Method::ListTools => message.serialize_entry("method", "tools/list")?,
            Method::CallTool { name, arguments } => {
                message.serialize_entry("method", "tools/call")?;
                message.serialize_entry("params", &Params { name, arguments })?;
            }
        }
        message.end()
    }
}

/// The only two things that a peer can be asked.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// `tools/list`: discovery.
    ListTools,
    /// `tools/call`.
    CallTool {
        /// The tool.
        name: String,
        /// Its arguments.
        arguments: Map<String, Value>,
    },
}

/// Each lane holds one pending request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    /// Discovery, commands and reads.
    Ordinary,
    /// The stop and its observation, which never wait for the other lane.
    Protective,
}

/// A request's identity: a string of 32 hexadecimal digits on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(u128);

impl RequestId {
    /// An identity that this process has not given out before.
    pub fn fresh() -> Self {
        static PROCESS: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(()));
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(u128::from(*PROCESS) << 64 | u128::from(COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    /// Reads the wire form, and no other spelling.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        let is_wire_form = text.len() == 32 && text.bytes().all(is_digit);
        let number = u128::from_str_radix(text, 16).ok();
        number.filter(|_| is_wire_form).map(Self)
    }
}

impl fmt::Display for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl Serialize for RequestId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // In one piece: padding through a formatter would be escaped a character at a time.
        let digits: [u8; 32] = std::array::from_fn(|at| {
            b"0123456789abcdef"[(self.0 >> (124 - 4 * at)) as usize & 0xf]
        });
        serializer.serialize_str(str::from_utf8(&digits).expect("digits are ASCII"))
    }
}

/// Why an exchange has no response.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unanswered {
    /// Provably, not one byte of the request left, and none will.
    #[error("the request was not sent: {0}")]
    NotSent(String),
    /// Some of it may have left. It must not be sent again.
    #[error("the request's outcome is unknown: {0}")]
    Unknown(String),
}
