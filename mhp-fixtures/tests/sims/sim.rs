//! A running `mhp-sim`, spoken to over its pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use serde_json::{Value, json};

use crate::{PATIENCE, wait_until};

pub const MHP_SIM: &str = env!("CARGO_BIN_EXE_mhp-sim");

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(MHP_SIM);
    command.args(args);
    command
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// What it says on standard error when it refuses to start.
#[track_caller]
pub fn refusal(args: &[&str]) -> String {
    let output = command(args).output().unwrap();
    assert!(!output.status.success(), "{args:?} started");
    assert_eq!(output.stdout, b"");
    String::from_utf8(output.stderr).unwrap()
}

pub struct Sim {
    child: Child,
    messages: Receiver<Value>,
    last_id: u64,
    notifications: Vec<Value>,
}

impl Sim {
    pub fn start(args: &[&str]) -> Self {
        Self::spawn(&mut command(args))
    }

    pub fn spawn(command: &mut Command) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut parsed = lines.map_while(|line| serde_json::from_str(&line.ok()?).ok());
            parsed.try_for_each(|message| sender.send(message))
        });
        Self {
            child,
            messages,
            last_id: 0,
            notifications: Vec::new(),
        }
    }

    /// The whole reply.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        let request = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        writeln!(self.child.stdin.as_ref().unwrap(), "{request}").unwrap();
        loop {
            match self.messages.recv_timeout(PATIENCE).unwrap() {
                reply if reply["id"] == id => return reply,
                notification => self.notifications.push(notification),
            }
        }
    }

    #[track_caller]
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.request(method, params);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn error_code(&mut self, method: &str, params: Value) -> Value {
        self.request(method, params)["error"]["code"].take()
    }

    pub fn ping(&mut self) -> Value {
        self.call("ping", json!({}))
    }

    pub fn read(&mut self, name: &str) -> Value {
        self.call("signals/read", json!({"names": [name]}))["values"][name].take()
    }

    /// Starts a dose, and gives its job's id.
    #[track_caller]
    pub fn dispense(&mut self, volume: f64) -> Value {
        let request = json!({"name": "dispense", "params": {"volume": volume}});
        self.call("actions/invoke", request)["job"]["id"].take()
    }

    pub fn job(&mut self, id: &Value) -> Value {
        self.call("jobs/status", json!({"id": id}))["job"].take()
    }

    pub fn finished_job(&mut self, id: &Value) -> Value {
        wait_until("the job ends", || !self.job(id)["finished"].is_null());
        self.job(id)
    }

    /// The params of each `notifications/{kind}` so far.
    pub fn notified(&self, kind: &str) -> Vec<&Value> {
        let method = format!("notifications/{kind}");
        let of_kind = (self.notifications.iter()).filter(|it| it["method"] == method);
        of_kind.map(|it| &it["params"]).collect()
    }

    pub fn close_input(&mut self) {
        drop(self.child.stdin.take());
        self.await_clean_exit();
    }

    #[cfg(unix)]
    pub fn terminate(&mut self) {
        let kill = format!("kill -TERM {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        self.await_clean_exit();
    }

    fn await_clean_exit(&mut self) {
        loop {
            match self.messages.recv_timeout(PATIENCE) {
                Ok(notification) => self.notifications.push(notification),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => panic!("it did not exit"),
            }
        }
        assert!(self.child.wait().unwrap().success());
    }

    /// Ends it as `kill -9` does.
    pub fn kill(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

impl Drop for Sim {
    fn drop(&mut self) {
        self.kill();
    }
}
