//! The fake MCP server, as a peer in this process.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use mhp::controlled::{Method, Peer, Request, RequestId, Unanswered};
use mhp::shape::Shape;
use parking_lot::{Condvar, Mutex};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::scope::{self, Scope};
use super::{Scenario, Step, tools};

/// How many requests [`FakeServer::requests`] remembers.
const REMEMBERED: usize = 1024;

static TOOLS: LazyLock<[(&str, Shape); 13]> = LazyLock::new(tools::all);

/// A fake scope behind its thirteen tools. Clones share the scope, so a test can keep one.
#[derive(Clone)]
pub struct FakeServer(Arc<Shared>);

struct Shared {
    scenario: Scenario,
    scope: Mutex<Scope>,
    traffic: Mutex<Traffic>,
    released: Condvar,
}

#[derive(Default)]
struct Traffic {
    requests: VecDeque<Request>,
    /// How often each name that a rule is on was asked for.
    counts: HashMap<String, usize>,
    held: usize,
    releases: u64,
}

impl FakeServer {
    /// A stopped scope with its cursors off.
    pub fn new(scenario: Scenario) -> Self {
        Self(Arc::new(Shared {
            scope: Mutex::new(Scope::new(&scenario)),
            scenario,
            traffic: Mutex::default(),
            released: Condvar::new(),
        }))
    }

    /// The last 1,024 requests that arrived, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.0.traffic.lock().requests.iter().cloned().collect()
    }

    /// How many requests wait at a [`Step::Hold`].
    pub fn held(&self) -> usize {
        self.0.traffic.lock().held
    }

    /// Lets every request that is held now go on.
    pub fn release(&self) {
        let mut traffic = self.0.traffic.lock();
        traffic.held = 0;
        traffic.releases += 1;
        self.0.released.notify_all();
    }

    /// Counts a request for `name`, and says what the scenario does with it.
    pub(super) fn steps(&self, name: &str) -> &[Step] {
        let rules = &self.0.scenario.rules;
        if !rules.iter().any(|rule| rule.on == name) {
            return &[];
        }
        let mut traffic = self.0.traffic.lock();
        let count = traffic.counts.entry(name.into()).or_default();
        let rule = rules.iter().find(|rule| rule.covers(name, *count));
        *count += 1;
        rule.map_or(&[], |rule| &rule.steps)
    }

    /// The healthy result of `method`.
    pub(super) fn result(&self, method: &Method) -> Value {
        let Method::CallTool { name, arguments } = method else {
            let tool = |(name, shape): &(&str, Shape)| json!({"name": name, "inputSchema": shape.json_schema()});
            return json!({"tools": TOOLS.iter().map(tool).collect::<Value>()});
        };
        match self.call(name, &arguments.clone().into()) {
            Ok(block) => tool_result(block, false),
            Err(error) => text_result(&format!("{name} failed: {error}"), true),
        }
    }

    fn call(&self, name: &str, with: &Value) -> Result<Value, Box<dyn std::error::Error>> {
        let tool = TOOLS.iter().find(|(known, _)| *known == name);
        tool.ok_or("there is no such tool")?.1.check(name, with)?;
        let mut scope = self.0.scope.lock();
        let report = match name {
            "identify" => "RIGOL TECHNOLOGIES,DHO804,FAKE0000001,00.00.00".into(),
            "get_status" => scope.status(),
            "run_control" => scope.run_control(read(with)?).into(),
            "configure_channel" => scope.configure_channel(read(with)?)?,
            "configure_timebase" => scope.configure_timebase(read(with)?),
            "configure_trigger_edge" => scope.configure_trigger(read(with)?),
            "configure_acquisition" => scope.configure_acquisition(read(with)?),
            "configure_cursors" => scope.configure_cursors(read(with)?),
            "get_cursor_values" => scope.cursor_values(),
            "get_measurement" => scope.measure(read(with)?)?,
            "measure_between" => scope.measure_between(read(with)?)?,
            "get_waveform" => scope.waveform(read(with)?)?,
            _ => {
                let data = BASE64_STANDARD.encode(scope::screenshot()?);
                return Ok(json!({"type": "image", "mimeType": "image/png", "data": data}));
            }
        };
        Ok(match report {
            Value::String(text) => text_block(text),
            report => text_block(serde_json::to_string(&report)?),
        })
    }

    fn hold(&self) {
        let mut traffic = self.0.traffic.lock();
        traffic.held += 1;
        let before = traffic.releases;
        while traffic.releases == before {
            self.0.released.wait(&mut traffic);
        }
    }
}

impl Default for FakeServer {
    fn default() -> Self {
        Self::new(Scenario::default())
    }
}

impl Peer for FakeServer {
    fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
        if request.cancellation.is_withdrawn() {
            return Err(Unanswered::NotSent("it was withdrawn".into()));
        }
        let mut traffic = self.0.traffic.lock();
        if traffic.requests.len() == REMEMBERED {
            traffic.requests.pop_front();
        }
        traffic.requests.push_back(request.clone());
        drop(traffic);
        let steps = self.steps(name(&request.method));
        let result = || self.result(&request.method);
        respond(&json!(request.id), steps, result, || self.hold())
            .ok_or_else(|| Unanswered::Unknown("the reply was lost".into()))
    }

    fn is_punctual(&self) -> bool {
        let mut steps = self.0.scenario.rules.iter().flat_map(|rule| &rule.steps);
        !steps.any(|step| matches!(step, Step::Hold | Step::Delay(_)))
    }
}

/// What a rule calls `method`.
pub(super) fn name(method: &Method) -> &str {
    match method {
        Method::ListTools => "tools/list",
        Method::CallTool { name, .. } => name,
    }
}

/// Takes `steps`, and returns the response that they leave.
pub(super) fn respond(
    id: &Value,
    steps: &[Step],
    result: impl Fn() -> Value,
    hold: impl Fn(),
) -> Option<Value> {
    let run = || {
        object([
            ("id", id.clone()),
            ("jsonrpc", "2.0".into()),
            ("result", result()),
        ])
    };
    let mut response = None;
    for step in steps {
        match step {
            Step::Hold => hold(),
            Step::Delay(ms) => thread::sleep(Duration::from_millis(*ms)),
            Step::Lose | Step::Exit => {
                response.get_or_insert_with(run);
                return None;
            }
            _ => spoil(response.get_or_insert_with(run), step),
        }
    }
    Some(response.unwrap_or_else(run))
}

fn spoil(response: &mut Value, step: &Step) {
    match step {
        Step::WrongId => response["id"] = json!(RequestId::fresh()),
        Step::ProtocolError => {
            let error = json!({"code": -32603, "message": "the scenario fails this request"});
            *response = json!({"jsonrpc": "2.0", "id": response["id"], "error": error});
        }
        Step::ToolError => response["result"] = text_result("the scenario fails this tool", true),
        Step::Text(text) => response["result"] = text_result(text, false),
        Step::Set(pointer, value) => set(response, pointer, value),
        Step::SetInText(pointer, value) => {
            let text = response["result"]["content"][0]["text"].as_str();
            let mut report = text.and_then(|text| text.parse().ok()).unwrap_or_default();
            set(&mut report, pointer, value);
            response["result"] = text_result(&report.to_string(), false);
        }
        _ => {}
    }
}

/// Replaces what `pointer` names, or adds it to the object that would hold it.
fn set(root: &mut Value, pointer: &str, value: &Value) {
    if let Some(place) = root.pointer_mut(pointer) {
        *place = value.clone();
    } else if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(members)) = root.pointer_mut(parent)
    {
        members.insert(key.into(), value.clone());
    }
}

fn read<'a, T: Deserialize<'a>>(arguments: &'a Value) -> serde_json::Result<T> {
    T::deserialize(arguments)
}

/// Unlike `json!`, this copies none of the values.
fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    let mut object = Map::new();
    object.extend(members.map(|(key, value)| (key.to_owned(), value)));
    object.into()
}

fn text_block(text: String) -> Value {
    object([("text", text.into()), ("type", "text".into())])
}

fn tool_result(block: Value, is_error: bool) -> Value {
    object([
        ("content", Value::Array(vec![block])),
        ("isError", is_error.into()),
    ])
}

fn text_result(text: &str, is_error: bool) -> Value {
    tool_result(text_block(text.into()), is_error)
}
