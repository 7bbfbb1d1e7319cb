//! The peer, as a worker that times its own calls.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::programs::Lines;

const WORKER: &str = include_str!("worker.py");

pub struct Python {
    program: OsString,
    worker: RefCell<Lines>,
}

impl Python {
    pub fn start() -> Result<Self> {
        let program = std::env::var_os("MHP_PYTHON");
        let program = program.context("set MHP_PYTHON to a Python that has openmhp 0.9.0")?;
        let worker = Lines::start(Command::new(&program).args(["-c", WORKER]))?.into();
        Ok(Self { program, worker })
    }

    /// Calls a function of `worker.py`.
    pub fn call<T: DeserializeOwned>(&self, function: &str, args: Value) -> Result<T> {
        let (mut worker, order) = (self.worker.borrow_mut(), json!([function, args]));
        Ok(serde_json::from_str(
            worker.send(&format!("{order}\n"))?.receive()?,
        )?)
    }

    /// One of the packages that come with `openmhp`, copied into `scratch`.
    pub fn package(&self, name: &str, scratch: &Path) -> Result<PathBuf> {
        self.call("copy_package", json!([name, scratch]))
    }

    /// One of the commands that come with `openmhp`.
    pub fn script(&self, name: &str) -> Command {
        Command::new(Path::new(&self.program).with_file_name(name))
    }

    pub fn server(&self, package: &Path) -> Command {
        let mut server = self.script("mhp");
        server.arg("serve").arg(package);
        server
    }

    /// Serves on loopback, at the port in the next argument.
    pub fn http_server(&self, package: &Path) -> Command {
        let mut server = Command::new(&self.program);
        server.args(["-c", WORKER]).arg(package);
        server
    }
}
