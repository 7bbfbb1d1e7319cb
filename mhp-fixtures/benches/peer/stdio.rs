//! Both servers as processes, on the same package and the same requests.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::python::Python;
use crate::race::{print_row, race, time};

const WRITES: usize = 200_000;
const JOBS: usize = 1_000_000;

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    let ours = || {
        let mut server = Command::new(env!("CARGO_BIN_EXE_mhp-sim"));
        server.args(["thermocycler", "--package"]).arg(&package);
        server
    };
    let theirs = || python.server(&package);

    let file = scratch.path().join("writes.jsonl");
    let writes = (1..=WRITES).map(|id| {
        let params = json!({"name": "lid_heater", "value": id % 2 == 0});
        request(id, "settings/write", params)
    });
    let acquire = request(0, "session/acquire", json!({"ttl": 3600}));
    fs::write(&file, acquire + &writes.collect::<String>())?;
    race(
        "A write, of a file of 200,000 on stdio",
        "5x",
        3,
        &mut || pipe(ours(), &file),
        &mut || pipe(theirs(), &file),
    )?;
    race(
        "Start to first reply",
        "20x",
        11,
        &mut || start(ours()),
        &mut || start(theirs()),
    )?;

    let (mut server, peer) = (Server::start(ours())?, Server::start(theirs())?);
    let (idle, peers) = (server.resident_mb()?, peer.resident_mb()?);
    let megabytes = |size: f64| format!("{size:.1} MB");
    print_row(
        "Idle memory",
        &megabytes(idle),
        &megabytes(peers),
        peers / idle,
        "4x",
    );
    server.call("session/acquire", json!({"ttl": 3600}))?;
    let mut after = |jobs: usize| {
        (0..jobs).try_for_each(|_| server.run_job())?;
        server.resident_mb()
    };
    let (early, late) = (after(JOBS / 10)?, after(JOBS - JOBS / 10)?);
    let case = "Memory after a million jobs, against after 100,000";
    print_row(
        case,
        &megabytes(late),
        &megabytes(early),
        early / late,
        "flat",
    );
    Ok(())
}

fn request(id: usize, method: &str, params: Value) -> String {
    let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    format!("{request}\n")
}

fn pipe(mut server: Command, file: &Path) -> Result<f64> {
    let mut output = Vec::new();
    let seconds = time(1, |_| {
        output = server.stdin(File::open(file)?).output()?.stdout;
        Ok(())
    })?;
    let results = str::from_utf8(&output)?.matches("\"result\"").count();
    ensure!(
        results == WRITES + 1,
        "only {results} requests had a result"
    );
    Ok(seconds / WRITES as f64)
}

fn start(command: Command) -> Result<f64> {
    let (mut command, mut server) = (Some(command), None);
    time(1, |_| {
        server = command.take().map(Server::start).transpose()?;
        Ok(())
    })
}

pub struct Server {
    child: Child,
    frames: BufReader<ChildStdout>,
}

impl Server {
    fn start(command: Command) -> Result<Self> {
        Self::greet(command, json!({}))
    }

    pub fn greet(mut command: Command, hello: Value) -> Result<Self> {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn()?;
        let frames = BufReader::new(child.stdout.take().context("no stdout")?);
        let mut server = Self { child, frames };
        server.call("initialize", hello)?;
        Ok(server)
    }

    pub fn notify(&mut self, method: &str) -> Result<()> {
        let requests = self.child.stdin.as_mut().context("no stdin")?;
        let frame = json!({"jsonrpc": "2.0", "method": method});
        Ok(requests.write_all(format!("{frame}\n").as_bytes())?)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let requests = self.child.stdin.as_mut().context("no stdin")?;
        requests.write_all(request(1, method, params).as_bytes())?;
        for line in (&mut self.frames).lines() {
            let line = line?;
            if !line.contains("notifications/") {
                let result = serde_json::from_str::<Value>(&line)?["result"].take();
                ensure!(!result.is_null(), "{line}");
                return Ok(result);
            }
        }
        anyhow::bail!("the server has ended")
    }

    fn run_job(&mut self) -> Result<()> {
        let mut job = self.call("actions/invoke", json!({"name": "close_lid"}))?["job"].take();
        while job["state"] != "done" {
            job = self.call("jobs/status", json!({"id": job["id"]}))?["job"].take();
        }
        Ok(())
    }

    fn resident_mb(&self) -> Result<f64> {
        let pid = self.child.id().to_string();
        let report = Command::new("ps")
            .args(["-o", "rss=", "-p", &pid])
            .output()?;
        Ok(str::from_utf8(&report.stdout)?.trim().parse::<f64>()? / 1024.0)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}
