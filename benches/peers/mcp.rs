//! An MCP server from its start to its first tool result, and its scripts.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::python::Python;
use crate::race::{race, time};
use crate::stdio::{self, Server};
use crate::{command, programs};

pub const DEVICE: &str = "thermocycler-01";

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package(DEVICE, scratch.path())?;
    let status = json!({"name": "mhp_lab", "arguments": {"op": "status"}});
    let read = json!({"name": "mhp_read", "arguments": {"device": DEVICE}});
    for (case, call, package) in [
        ("an empty lab's status", status, None),
        ("a reading", read, Some(&*package)),
    ] {
        let request = stdio::request(1, "tools/call", call);
        let first_result = |command| {
            stdio::time_start(|| {
                let mut server = greet(command)?;
                use_tool(&mut server, &request).map(|()| server)
            })
        };
        let servers = || servers(python, scratch.path(), package);
        race(
            &format!("Start to first tool result: {case}"),
            "10x",
            11,
            &mut || servers().and_then(|[ours, _]| first_result(ours)),
            &mut || servers().and_then(|[_, theirs]| first_result(theirs)),
        )?;
    }
    scripts(servers(python, scratch.path(), Some(&package))?)
}

fn scripts(servers: [Command; 2]) -> Result<()> {
    let [ours, theirs] = servers.map(greet);
    let (mut ours, mut theirs) = (ours?, theirs?);
    let request = |script: String| {
        let call = json!({"name": "mhp_run", "arguments": {"script": script}});
        stdio::request(1, "tools/call", call)
    };
    let reading = format!(r#"lab["{DEVICE}"].read("block_temperature")"#);
    for (case, count, term) in [
        ("one reading", 1, &*reading),
        ("200 readings", 200, &reading),
        ("100,000 products", 100_000, "i * 0.5"),
    ] {
        let rhai = format!("let sum = 0.0; for i in 0..{count} {{ sum += {term}; }} print(sum)");
        let python = format!("sum = 0.0\nfor i in range({count}): sum += {term}\nprint(sum)");
        let (rhai, python) = (request(rhai), request(python));
        race(
            &format!("A script that sums {case}"),
            "2x",
            11,
            &mut || time(1, |_| use_tool(&mut ours, &rhai)),
            &mut || time(1, |_| use_tool(&mut theirs, &python)),
        )?;
    }
    Ok(())
}

/// Ours, which has to start the device as another process, and Python's, which runs it in its own.
pub fn servers(python: &Python, scratch: &Path, package: Option<&Path>) -> Result<[Command; 2]> {
    let (mut ours, mut theirs) = (command::ours(scratch)?, python.script("mhp-mcp"));
    ours.arg("mcp");
    theirs.env("OPENMHP_HOME", scratch.join("theirs"));
    if let Some(package) = package {
        let target = programs::target(&programs::thermocycler(package)?);
        ours.arg(format!("{DEVICE}={target}"));
        theirs.arg(format!("{DEVICE}=pkg:{}", package.display()));
    }
    Ok([ours, theirs])
}

pub fn greet(command: Command) -> Result<Server> {
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let mut server = Server::greet(command, hello)?;
    server.notify("notifications/initialized")?;
    Ok(server)
}

pub fn use_tool(server: &mut Server, request: &str) -> Result<()> {
    let reply = server.ask(request)?;
    let has_failed = [r#""isError":true"#, r#""isError": true"#].map(|it| reply.contains(it));
    ensure!(has_failed == [false; 2], "{reply}");
    Ok(())
}
