//! Both servers as processes, on the same package and the same requests.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::programs::{self, Lines};
use crate::python::Python;
use crate::race::{lead, mebibytes, print_figure, print_row, race, time};

const WRITES: usize = 200_000;
const JOBS: usize = 1_000_000;

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    let ours = || programs::thermocycler(&package);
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
        &mut || pipe(ours()?, &file),
        &mut || pipe(theirs(), &file),
    )?;
    race(
        "Start to first reply",
        "20x",
        11,
        &mut || time_start(|| Server::start(ours()?)),
        &mut || time_start(|| Server::start(theirs())),
    )?;

    let (mut server, peer) = (Server::start(ours()?)?, Server::start(theirs())?);
    let (idle, peers) = (server.resident()?, peer.resident()?);
    let sizes = (format!("{idle:.1} MiB"), format!("openmhp {peers:.1} MiB"));
    print_row(["Idle memory", &sizes.0, &sizes.1, &lead(peers / idle), "4x"]);
    server.call("session/acquire", json!({"ttl": 3600}))?;
    let mut after = |jobs: usize| {
        (0..jobs).try_for_each(|_| server.run_job())?;
        server.resident()
    };
    let (early, late) = (after(JOBS / 10)?, after(JOBS - JOBS / 10)?);
    let sizes = format!("{early:.1} MiB, then {late:.1} MiB");
    print_figure("Memory after 100,000 jobs, and a million", &sizes, "flat");
    Ok(())
}

pub fn request(id: usize, method: &str, params: Value) -> String {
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

/// The server ends outside the time.
pub fn time_start(start: impl FnOnce() -> Result<Server>) -> Result<f64> {
    let began = Instant::now();
    let _server = start()?;
    Ok(began.elapsed().as_secs_f64())
}

pub struct Server(Lines);

impl Server {
    pub fn start(command: Command) -> Result<Self> {
        Self::greet(command, json!({}))
    }

    pub fn greet(mut command: Command, hello: Value) -> Result<Self> {
        let mut server = Self(Lines::start(command.stderr(Stdio::null()))?);
        server.call("initialize", hello)?;
        Ok(server)
    }

    pub fn notify(&mut self, method: &str) -> Result<()> {
        let frame = json!({"jsonrpc": "2.0", "method": method});
        self.0.send(&format!("{frame}\n")).map(drop)
    }

    /// Gives the reply, which has a result, unparsed.
    pub fn ask(&mut self, request: &str) -> Result<&str> {
        self.0.send(request)?;
        while self.0.receive()?.contains("notifications/") {}
        let reply = self.0.last();
        ensure!(reply.contains(r#""result""#), "{reply}");
        Ok(reply)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        let reply = self.ask(&request(1, method, params))?;
        Ok(serde_json::from_str::<Value>(reply)?["result"].take())
    }

    fn run_job(&mut self) -> Result<()> {
        let mut job = self.call("actions/invoke", json!({"name": "close_lid"}))?["job"].take();
        while job["state"] != "done" {
            job = self.call("jobs/status", json!({"id": job["id"]}))?["job"].take();
        }
        Ok(())
    }

    fn resident(&self) -> Result<f64> {
        mebibytes(&self.0.id().to_string(), "VmRSS")
    }
}
