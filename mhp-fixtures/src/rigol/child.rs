//! The fake server as an owned child, speaking MCP on stdin and stdout.

use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};
use std::path::Path;
use std::thread;
use std::time::Duration;

use mhp::controlled::Method;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::server::{self, FakeServer};
use super::{Scenario, Step};

const SCENARIO_FILE: &str = "scenario.json";
const MAX_SCENARIO_BYTES: u64 = 128 << 10;

/// The owner sends no longer frame, line end included.
const MAX_LINE_BYTES: u64 = (64 << 10) + 1;

/// As much of the owner's message as the fake acts on.
#[derive(Deserialize)]
struct Message<'a> {
    id: Option<Value>,
    method: Option<&'a str>,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    name: String,
    arguments: Map<String, Value>,
}

/// If this process is an owned child, serves the fake scope and exits; otherwise returns at once.
///
/// Call it first thing in `main`.
pub fn enter_child() {
    #[cfg(unix)]
    mhp::controlled::stdio::enter_child(serve);
}

impl Scenario {
    /// Leaves the scenario where a child whose private directory is `directory` will read it.
    pub fn save(&self, directory: impl AsRef<Path>) -> io::Result<()> {
        let path = directory.as_ref().join(SCENARIO_FILE);
        fs::write(path, serde_json::to_vec(self)?)
    }

    fn load() -> io::Result<Self> {
        match fs::symlink_metadata(SCENARIO_FILE) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            Ok(file) if file.is_file() && file.len() <= MAX_SCENARIO_BYTES => {
                let text = File::open(SCENARIO_FILE)?.take(MAX_SCENARIO_BYTES);
                serde_json::from_reader(io::BufReader::new(text))
                    .map_err(|error| io::Error::other(format!("{SCENARIO_FILE}: {error}")))
            }
            _ => Err(io::Error::other(format!(
                "{SCENARIO_FILE} must be a plain file of at most 128 KiB"
            ))),
        }
    }
}

/// Serves the fake scope until stdin ends, under the working directory's scenario if it has one.
///
/// [`enter_child`] calls this. It is for a program whose child has other work as well.
pub fn serve() -> io::Result<()> {
    let server = FakeServer::new(Scenario::load()?);
    let mut line = Vec::new();
    loop {
        line.clear();
        let mut stdin = io::stdin().lock().take(MAX_LINE_BYTES);
        if stdin.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let Message { id, method, params } = serde_json::from_slice(&line)?;
        let Some(id) = id else { continue };
        let Params { name, arguments } = params;
        let method = match method {
            Some("initialize") => None,
            Some("tools/list") => Some(Method::ListTools),
            Some("tools/call") => Some(Method::CallTool { name, arguments }),
            _ => continue,
        };
        let steps = server.steps(method.as_ref().map_or("initialize", server::name));
        if steps.is_empty() {
            reply(&server, &id, method.as_ref(), steps)?;
        } else {
            // A request that waits must not keep the other lane waiting.
            let (server, steps) = (server.clone(), steps.to_vec());
            thread::Builder::new().spawn(move || reply(&server, &id, method.as_ref(), &steps))?;
        }
    }
}

/// Without a `method`, the request is `initialize`.
fn reply(
    server: &FakeServer,
    id: &Value,
    method: Option<&Method>,
    steps: &[Step],
) -> io::Result<()> {
    let result = || method.map_or_else(initialization, |method| server.result(method));
    let Some(response) = server::respond(id, steps, result, hold) else {
        if steps.iter().any(|step| matches!(step, Step::Exit)) {
            std::process::exit(1);
        }
        return Ok(());
    };
    let mut line = Vec::with_capacity(1024);
    serde_json::to_writer(&mut line, &response)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}

fn initialization() -> Value {
    json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {"tools": {"listChanged": false}},
        "serverInfo": {"name": "fake-rigol", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn hold() {
    _ = File::create(Step::HELD_FILE);
    while Path::new(Step::HELD_FILE).exists() {
        thread::sleep(Duration::from_millis(1));
    }
}
