//! From starting an MCP server to its first tool result.

use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::programs;
use crate::python::Python;
use crate::race::{race, time};
use crate::stdio::Server;

pub fn run(python: &Python) -> Result<()> {
    let mhp = programs::path("mhp")?;
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    // Python's server runs the device in its own process, and ours has to start another.
    let ours = format!(
        "thermocycler-01={}",
        programs::target(&programs::thermocycler(&package)?)
    );
    let theirs = format!("thermocycler-01=pkg:{}", package.display());

    let status = json!({"name": "mhp_lab", "arguments": {"op": "status"}});
    let read = json!({"name": "mhp_read", "arguments": {"device": "thermocycler-01"}});
    for (case, call, devices) in [("an empty lab's status", status, 0), ("a reading", read, 1)] {
        race(
            &format!("Start to first tool result: {case}"),
            "10x",
            11,
            &mut || {
                let mut server = Command::new(&mhp);
                server.arg("mcp").args(&[&ours][..devices]);
                server.env("MHP_HOME", scratch.path().join("ours"));
                first_result(server, &call)
            },
            &mut || {
                let mut server = python.script("mhp-mcp");
                server.args(&[&theirs][..devices]);
                server.env("OPENMHP_HOME", scratch.path().join("theirs"));
                first_result(server, &call)
            },
        )?;
    }
    Ok(())
}

fn first_result(command: Command, call: &Value) -> Result<f64> {
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    // The server ends outside the time.
    let (mut command, mut server) = (Some(command), None);
    time(1, |_| {
        let Some(command) = command.take() else {
            return Ok(());
        };
        let server = server.insert(Server::greet(command, hello.clone())?);
        server.notify("notifications/initialized")?;
        let result = server.call("tools/call", call.clone())?;
        ensure!(result["isError"] != true, "{result}");
        Ok(())
    })
}
