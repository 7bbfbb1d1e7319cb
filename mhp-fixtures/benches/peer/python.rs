//! The peer, as a worker that times its own calls.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct Python {
    program: OsString,
    worker: RefCell<(Child, BufReader<ChildStdout>)>,
}

impl Python {
    pub fn start() -> Result<Self> {
        let program = std::env::var_os("MHP_PYTHON");
        let program = program.context("set MHP_PYTHON to a Python that has openmhp 0.9.0")?;
        let mut worker = Command::new(&program)
            .args(["-c", include_str!("worker.py")])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let reports = BufReader::new(worker.stdout.take().context("no stdout")?);
        let worker = RefCell::new((worker, reports));
        Ok(Self { program, worker })
    }

    /// Calls a function of `worker.py`.
    pub fn call<T: DeserializeOwned>(&self, function: &str, args: Value) -> Result<T> {
        let (worker, reports) = &mut *self.worker.borrow_mut();
        let orders = worker.stdin.as_mut().context("no stdin")?;
        writeln!(orders, "{}", json!([function, args]))?;
        let report = reports.lines().next().context("the worker has ended")??;
        Ok(serde_json::from_str(&report)?)
    }

    /// One of the packages that come with `openmhp`, copied into `scratch`.
    pub fn package(&self, name: &str, scratch: &Path) -> Result<PathBuf> {
        self.call("copy_package", json!([name, scratch]))
    }

    pub fn mcp_server(&self) -> Command {
        let mut server = Command::new(&self.program);
        server.args(["-m", "openmhp.mcp_bridge"]);
        server
    }

    pub fn server(&self, package: &Path) -> Command {
        let mut server = Command::new(&self.program);
        server.args(["-m", "openmhp.cli", "serve"]).arg(package);
        server
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        _ = self.worker.get_mut().0.wait();
    }
}
