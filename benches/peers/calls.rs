//! The same small and large calls through each interface, with no client library in the time.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::python::Python;
use crate::race::{race, time};
use crate::{command, http, mcp, programs, stdio};

const ROUNDS: usize = 15;
const CALLS: usize = 20;
const MANUAL: &str = "references/manual.md";

/// One request, as each interface spells it.
struct Call {
    name: &'static str,
    rpc: (&'static str, Value),
    tool: (&'static str, Value),
    /// Our arguments and Python's, if both command lines have it.
    words: Option<[String; 2]>,
}

pub fn long_protocol() -> Value {
    let step = |at: u32| json!({"temp": 40.0 + f64::from(at) / 8.0, "hold_s": at % 60});
    json!({"steps": (0..250).map(step).collect::<Value>(), "cycles": 30})
}

fn calls() -> [Call; 6] {
    let protocol = long_protocol();
    let steps = &protocol["steps"];
    let dry_run = json!({"name": "run_protocol", "params": protocol, "dryRun": true});
    let write = json!({"name": "target_temperature", "value": 61.5});
    let find = json!({"action": "run_protocol", "compound": "16S"});
    let alike = |words: &str| Some([words.to_owned(), words.to_owned()]);
    [
        Call {
            name: "Read every signal",
            rpc: ("signals/read", json!({})),
            tool: ("mhp_read", json!({})),
            words: alike("read"),
        },
        Call {
            name: "Write a setting",
            rpc: ("settings/write", write.clone()),
            tool: ("mhp_write", write),
            words: alike("write target_temperature 61.5"),
        },
        Call {
            name: "Describe in full",
            rpc: ("device/describe", json!({"detail": "full"})),
            tool: ("mhp_describe", json!({"detail": "full"})),
            words: Some(["describe".into(), "describe full".into()]),
        },
        Call {
            name: "Find a method",
            rpc: ("methods/find", find),
            tool: ("mhp_method", json!({"op": "find", "compound": "16S"})),
            words: None,
        },
        Call {
            name: "Dry-run 250 steps",
            rpc: ("actions/invoke", dry_run.clone()),
            tool: ("mhp_invoke", dry_run),
            words: Some([
                format!("invoke run_protocol cycles=30 steps={steps} --dry-run"),
                format!("invoke run_protocol {protocol} --dry-run"),
            ]),
        },
        Call {
            name: "Read a manual of 60 kB",
            rpc: ("resources/read", json!({"path": MANUAL})),
            tool: ("mhp_describe", json!({"resource": MANUAL})),
            words: None,
        },
    ]
}

/// With a manual, and without the watchdog, whose lease Python's commands would keep from each other.
fn package(python: &Python, scratch: &Path) -> Result<PathBuf> {
    let package = python.package("thermocycler-01", scratch)?;
    let descriptor = package.join("descriptor.yaml");
    let rules = fs::read_to_string(&descriptor)?.replace("  watchdog_s: 10\n", "");
    fs::write(descriptor, rules)?;
    let line = |at| format!("{at:04}. Hold the block at 72 °C, then check the \"lid\" latch.\n");
    fs::write(
        package.join(MANUAL),
        (0..1000).map(line).collect::<String>(),
    )?;
    Ok(package)
}

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (home, calls) = (scratch.path(), calls());
    let package = package(python, home)?;

    let servers = [programs::thermocycler(&package)?, python.server(&package)];
    let [ours, theirs] = servers.map(stdio::Server::start);
    let mut servers = [ours?, theirs?];
    for call in &calls {
        let request = stdio::request(1, call.rpc.0, call.rpc.1.clone());
        compare(
            call,
            "stdio",
            servers
                .each_mut()
                .map(|server| || server.ask(&request).map(drop)),
        )?;
    }

    let servers = [
        http::Server::ours(&package)?,
        http::Server::pythons(python, &package)?,
    ];
    for call in &calls {
        let request = stdio::request(1, call.rpc.0, call.rpc.1.clone());
        compare(
            call,
            "HTTP",
            servers
                .each_ref()
                .map(|server| server.caller(&request, true)),
        )?;
    }

    let [ours, theirs] = mcp::servers(python, home, Some(&package))?.map(mcp::greet);
    let mut agents = [ours?, theirs?];
    for call in &calls {
        let mut tool = json!({"name": call.tool.0, "arguments": call.tool.1});
        tool["arguments"]["device"] = mcp::DEVICE.into();
        let request = stdio::request(1, "tools/call", tool);
        compare(
            call,
            "MCP",
            agents
                .each_mut()
                .map(|server| || mcp::use_tool(server, &request)),
        )?;
    }

    for call in &calls {
        let Some([ours, theirs]) = &call.words else {
            continue;
        };
        let (ours, theirs): (Vec<_>, _) = (ours.split(' ').collect(), theirs.split(' '));
        let (verb, args) = ours.split_first().context("no verb")?;
        race(
            &format!("{}: command line", call.name),
            "2x",
            ROUNDS,
            &mut || {
                command::finish(
                    command::ours(home)?
                        .args([verb, &*servers[0].url()])
                        .args(args),
                )
            },
            &mut || {
                command::finish(
                    python
                        .script("mhp")
                        .arg(servers[1].url())
                        .args(theirs.clone()),
                )
            },
        )?;
    }
    Ok(())
}

fn compare(
    call: &Call,
    interface: &str,
    [mut ours, mut theirs]: [impl FnMut() -> Result<()>; 2],
) -> Result<()> {
    race(
        &format!("{}: {interface}", call.name),
        "2x",
        ROUNDS,
        &mut || time(CALLS, |_| ours()),
        &mut || time(CALLS, |_| theirs()),
    )
}
