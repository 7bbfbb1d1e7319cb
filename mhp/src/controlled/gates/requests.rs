//! G7, on the wire: recorded requests stay inside the declaration.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Disagreements;
use crate::codec::json::excerpt;
use crate::controlled::{Contract, Lane, Peer, Request, RequestId, Unanswered};
use crate::sync::Mutex;

/// How many requests a [`Recording`] holds.
const MOST_RECORDED: usize = 65_536;

/// One request as a peer got it. A recording on disk is one of these on each line, as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recorded {
    /// `ordinary` or `protective`.
    #[serde(with = "LaneName")]
    pub lane: Lane,
    /// How long was left until its deadline.
    pub timeout_ms: u64,
    /// The JSON-RPC message.
    pub message: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Lane", rename_all = "lowercase")]
enum LaneName {
    Ordinary,
    Protective,
}

/// The requests that have passed through its [`Recorder`]s: at most 65,536.
///
/// [`gates`](crate::controlled::gates) has an example.
#[derive(Clone, Debug, Default)]
pub struct Recording(Arc<Mutex<Vec<Recorded>>>);

/// A [`Peer`] that records each request and hands it on. Once the recording is full it sends only
/// protective requests, which it no longer records.
#[derive(Debug)]
pub struct Recorder<P> {
    peer: P,
    recording: Recording,
}

impl Recording {
    /// Wraps `peer`, so that its requests are recorded here.
    pub fn of<P: Peer>(&self, peer: P) -> Recorder<P> {
        let recording = self.clone();
        Recorder { peer, recording }
    }

    /// The requests so far, oldest first.
    pub fn requests(&self) -> Vec<Recorded> {
        self.0.lock().clone()
    }
}

impl<P: Peer> Peer for Recorder<P> {
    fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
        let left = request.deadline.saturating_duration_since(Instant::now());
        let recorded = Recorded {
            lane: request.lane,
            timeout_ms: left.as_millis().try_into().unwrap_or(u64::MAX),
            message: json!(request),
        };
        let mut requests = self.recording.0.lock();
        if requests.len() < MOST_RECORDED {
            requests.push(recorded);
        } else if request.lane == Lane::Ordinary {
            let why = format!("the recording is full at {MOST_RECORDED} requests; start another");
            return Err(Unanswered::NotSent(why));
        }
        drop(requests);
        self.peer.exchange(request)
    }

    fn is_punctual(&self) -> bool {
        self.peer.is_punctual()
    }

    fn retains(&self, id: RequestId) -> bool {
        self.peer.retains(id)
    }

    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        self.peer.while_live(commit)
    }

    fn loss(&self) -> Option<String> {
        self.peer.loss()
    }

    fn on_loss(&self, listener: Box<dyn FnOnce(&str) + Send>) {
        self.peer.on_loss(listener);
    }

    fn distrust(&self, why: &str) {
        self.peer.distrust(why);
    }

    fn close(&self) {
        self.peer.close();
    }

    fn is_released(&self) -> bool {
        self.peer.is_released()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    jsonrpc: String,
    id: Value,
    method: String,
    #[serde(default)]
    params: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    name: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

/// G7: checks each request's identity, method, tool, arguments, lane and deadline.
///
/// [`gates`](crate::controlled::gates) has an example.
pub fn check_requests(contract: &Contract, requests: &[Recorded]) -> Result<(), Disagreements> {
    if requests.is_empty() {
        let problem = "the recording is empty, so it shows nothing; record a run of the driver";
        return Err(Disagreements::one(problem));
    }
    let mut ids = HashSet::new();
    let problems = requests.iter().zip(1..).filter_map(|(request, number)| {
        let problem = check_request(contract, request, &mut ids).err()?;
        Some(format!("request {number}: {problem}"))
    });
    Disagreements::none_of(problems)
}

fn check_request(
    contract: &Contract,
    request: &Recorded,
    ids: &mut HashSet<RequestId>,
) -> Result<(), String> {
    let message = (Message::deserialize(&request.message).ok())
        .filter(|it| it.jsonrpc == "2.0" && request.message.is_object())
        .ok_or("it is no JSON-RPC 2.0 request; it takes `jsonrpc`, `id`, `method` and `params`")?;
    let id = message.id.as_str().and_then(RequestId::parse);
    let id = id.ok_or("its id is not a string of 32 lowercase hexadecimal digits")?;
    if !ids.insert(id) {
        return Err(format!("the id {id} was used before; never reuse one"));
    }
    let call = read_call(message)?;
    if let Some(Call { name, arguments }) = &call {
        let tool = contract.tool_named(name);
        let tool = tool.ok_or_else(|| format!("no tool `{}` is declared", excerpt(name)))?;
        let shape = &tool.input;
        (shape.check(name, &arguments.clone().into())).map_err(|why| why.to_string())?;
    }
    let (key, most) = match request.lane {
        Lane::Ordinary => ("request_timeout_ms", contract.request_timeout_ms),
        Lane::Protective if call.is_some_and(|it| is_protective(contract, &it)) => {
            ("stop_timeout_ms", contract.stop_timeout_ms)
        }
        Lane::Protective => {
            let problem = "the protective lane carries only the declared stop and its observation";
            return Err(problem.into());
        }
    };
    match request.timeout_ms {
        given if given > most => Err(format!("it had {given} ms, and `{key}` allows {most}")),
        _ => Ok(()),
    }
}

/// Discovery is no call.
fn read_call(message: Message) -> Result<Option<Call>, String> {
    match &*message.method {
        "tools/list" if message.params.is_empty() => Ok(None),
        "tools/list" => Err("discovery takes no parameters".into()),
        "tools/call" => serde_json::from_value(message.params.into())
            .map_err(|_| "a call takes a `name`, an object of `arguments` and nothing else".into()),
        other => Err(format!(
            "its method is `{}`; only `tools/list` and `tools/call` are sent",
            excerpt(other)
        )),
    }
}

fn is_protective(contract: &Contract, call: &Call) -> bool {
    contract.safety.as_ref().is_some_and(|safety| {
        let is_stop =
            call.name == safety.command.tool && call.arguments == safety.command.arguments;
        is_stop || (call.name == safety.observe.tool && call.arguments.is_empty())
    })
}
