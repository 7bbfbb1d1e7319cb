//! What the controlled client and its owned transport add to a bare pipe.

use std::io::{self, BufRead, Write};
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Result, ensure};
use mhp::controlled::stdio::{self, OwnedStdioTransport, StdioBudget};
use mhp::controlled::{Bridge, Lane, McpClientDriver, Method, Peer, Request};
use mhp_fixtures::rigol::{self, Rigol};
use tempfile::TempDir;

use crate::programs::Lines;
use crate::python::Python;
use crate::race::{duration, medians, peak_rise, print_cost, print_figure, time};

/// Twice this, and two more, stay within one owner's 4,096 ids.
const CALLS: usize = 2000;
/// In the child's directory: the length of the echo's frames. Without it, the child is the scope.
const ECHO_FILE: &str = "echo";

pub fn enter_child() {
    stdio::enter_child(|| match fs::read_to_string(ECHO_FILE) {
        Ok(bytes) => echo(bytes.parse().map_err(io::Error::other)?),
        Err(_) => rigol::serve(),
    });
}

pub fn run(_: &Python) -> Result<()> {
    let rise = peak_rise(|| exchanges(Some(16 << 20), 1).map(drop))?;
    let (mut bare, line) = (Lines::echo()?, request_line()?);
    let [bare, echoed, scope, action, stop] = medians(
        15,
        [
            &mut || time(CALLS, |_| bare.send(&line)?.receive().map(drop)),
            &mut || exchanges(Some(0), CALLS),
            &mut || exchanges(None, CALLS),
            &mut || {
                on_scope(|it| {
                    Ok(!it
                        .control()?
                        .invoke(Rigol::IDENTIFY, ())
                        .run()?
                        .1
                        .is_empty())
                })
            },
            &mut || on_scope(|it| Ok(it.estop("benchmark")?.report().stopped)),
        ],
    )?;
    for (case, ours) in [
        ("A call to the same echoing child", echoed),
        ("A call to the fake scope, its work included", scope),
        ("The same as an action, with gate and receipt", action),
    ] {
        print_cost(case, ours, ("bare echo", bare), "2x as long");
    }
    print_figure("A proved stop", &duration(stop), "");
    let of = |mebibytes: usize| exchanges(Some(mebibytes << 20), 2);
    let [small, large] = medians(5, [&mut || of(4), &mut || of(16)])?;
    print_cost("A frame of 16 MiB", large, ("4 MiB", small), "4x as long");
    print_figure("Peak memory for that frame", &rise, "32 MiB");
    Ok(())
}

/// Answers each line under its id, without parsing it.
pub fn echo(frame_bytes: usize) -> io::Result<()> {
    let head = r#"{"jsonrpc":"2.0","id":""#;
    let id = head.len()..head.len() + 32;
    let mut reply = format!(r#"{head}{:32}","result":{{"text":""#, "").into_bytes();
    reply.resize(frame_bytes.saturating_sub(3).max(reply.len()), b'x');
    reply.extend(b"\"}}\n");
    let (mut stdin, mut stdout) = (io::stdin().lock(), io::stdout().lock());
    let mut line = String::new();
    while stdin.read_line(&mut line)? > 0 {
        if line.contains("tools/call") {
            reply[id.clone()].copy_from_slice(line[id.clone()].as_bytes());
            stdout.write_all(&reply)?;
        } else if let Some(id) = line.parse::<serde_json::Value>()?.get("id") {
            let result = r#"{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}"#;
            writeln!(stdout, r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)?;
        }
        line.clear();
    }
    Ok(())
}

/// A line that [`echo`] answers.
pub fn request_line() -> Result<String> {
    Ok(serde_json::to_string(&request())? + "\n")
}

fn request() -> Request {
    let (name, arguments) = ("identify".into(), serde_json::Map::new());
    let method = Method::CallTool { name, arguments };
    Request::new(method, Lane::Ordinary, Duration::from_secs(10))
}

fn owner(echo_bytes: Option<usize>) -> Result<(Arc<OwnedStdioTransport>, TempDir)> {
    let private = fs::Permissions::from_mode(0o700);
    let directory = tempfile::Builder::new().permissions(private).tempdir()?;
    if let Some(bytes) = echo_bytes {
        fs::write(directory.path().join(ECHO_FILE), bytes.to_string())?;
    }
    let transport = OwnedStdioTransport::new(&directory, StdioBudget::default())?;
    Ok((transport.into(), directory))
}

/// The first exchange starts the child, and is not timed.
fn exchanges(echo_bytes: Option<usize>, calls: usize) -> Result<f64> {
    let (transport, _directory) = owner(echo_bytes)?;
    transport.exchange(&request())?;
    let seconds = time(calls, |_| Ok(transport.exchange(&request())?));
    transport.close();
    while !transport.is_released() {
        thread::sleep(Duration::from_millis(1));
    }
    seconds
}

fn on_scope(call: impl Fn(&mhp::Device<McpClientDriver>) -> Result<bool>) -> Result<f64> {
    let (transport, _directory) = owner(None)?;
    let scope = Rigol::over(Bridge::new(transport)).start()?;
    scope.read(Rigol::TRIGGER_STATUS)?;
    time(CALLS, |_| {
        ensure!(call(&scope)?, "a call fell short");
        Ok(())
    })
}
