//! An MCP client that speaks either generation, frame by frame.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Generation {
    /// 2025-11-25.
    Session,
    /// 2026-07-28.
    Stateless,
}

pub const BOTH: [Generation; 2] = [Generation::Session, Generation::Stateless];

pub struct Client {
    pub home: TempDir,
    server: Child,
    frames: Receiver<Value>,
    early: Vec<Value>,
    /// What each request of the stateless generation carries.
    meta: Option<Value>,
    sent: u64,
}

/// A call that waits for a person.
pub struct Asked {
    pub message: String,
    pub params: Value,
    call: u64,
    request: Value,
}

/// A tool's result.
#[derive(Debug)]
pub struct Told(pub Value);

impl Client {
    pub fn start(generation: Generation, devices: &[String]) -> Self {
        Self::with(generation, json!({"elicitation": {}}), devices)
    }

    pub fn with(generation: Generation, capabilities: Value, devices: &[String]) -> Self {
        Self::at(
            tempfile::tempdir().unwrap(),
            generation,
            capabilities,
            devices,
        )
    }

    /// Ends the server, if it has not ended, and starts another on its home.
    pub fn restart(mut self, devices: &[String]) -> Self {
        let home = std::mem::replace(&mut self.home, tempfile::tempdir().unwrap());
        drop(self);
        Self::at(
            home,
            Generation::Session,
            json!({"elicitation": {}}),
            devices,
        )
    }

    fn at(home: TempDir, generation: Generation, capabilities: Value, devices: &[String]) -> Self {
        let mut server = Command::new(env!("CARGO_BIN_EXE_mhp"));
        server.arg("mcp").args(devices);
        server.env("MHP_HOME", home.path()).env_remove("MHP_TOKEN");
        let mut server = (server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()).unwrap();
        let (output, (sender, frames)) = (BufReader::new(server.stdout.take().unwrap()), channel());
        std::thread::spawn(move || {
            let mut frames = output.lines().map_while(Result::ok);
            frames.try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        let me = json!({"name": "test", "version": "1"});
        let meta = (generation == Generation::Stateless).then(|| {
            json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientInfo": me,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
            })
        });
        let (early, sent) = (Vec::new(), 0);
        let mut client = Self {
            home,
            server,
            frames,
            early,
            meta,
            sent,
        };
        if generation == Generation::Session {
            let hello = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": me});
            client.request("initialize", hello);
            client.write(json!({"method": "notifications/initialized"}));
        }
        client
    }

    fn write(&mut self, mut frame: Value) {
        frame["jsonrpc"] = "2.0".into();
        self.write_line(&frame.to_string());
    }

    pub fn write_line(&mut self, line: &str) {
        let input = self.server.stdin.as_mut().unwrap();
        input.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    fn send(&mut self, method: &str, mut params: Value) -> u64 {
        self.sent += 1;
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.write(json!({"id": self.sent, "method": method, "params": params}));
        self.sent
    }

    pub fn frame(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.early.iter().position(&is_wanted) {
                return self.early.remove(at);
            }
            let frame = self.frames.recv_timeout(Duration::from_secs(90));
            self.early
                .push(frame.unwrap_or_else(|why| panic!("{why}; had {:?}", self.early)));
        }
    }

    /// The reply to a request, or else a request of the server's.
    fn reply_or_question(&mut self, id: u64) -> Value {
        self.frame(|it| {
            it["method"] == "elicitation/create" || it["id"] == id && it["method"].is_null()
        })
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.reply_or_question(id)
    }

    pub fn begin(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn finish(&mut self, call: u64) -> Told {
        let reply = self.reply_or_question(call);
        assert!(reply["result"]["content"].is_array(), "{reply}");
        Told(reply["result"].clone())
    }

    pub fn cancel(&mut self, call: u64) {
        self.write(json!({"method": "notifications/cancelled", "params": {"requestId": call}}));
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Told {
        let call = self.begin(tool, arguments);
        self.finish(call)
    }

    /// Makes a call that must ask a person.
    pub fn ask(&mut self, tool: &str, arguments: Value) -> Asked {
        let params = json!({"name": tool, "arguments": arguments});
        let call = self.send("tools/call", params.clone());
        self.question(call, params)
    }

    fn question(&mut self, call: u64, mut params: Value) -> Asked {
        let frame = self.reply_or_question(call);
        let mut request = frame.clone();
        if self.meta.is_some() {
            assert_eq!(frame["result"]["resultType"], "input_required", "{frame}");
            params["requestState"] = frame["result"]["requestState"].clone();
            request = frame["result"]["inputRequests"]["confirm"].clone();
        }
        assert_eq!(request["method"], "elicitation/create", "{frame}");
        let fields = request["params"]["requestedSchema"]["properties"]
            .as_object()
            .unwrap();
        assert!(fields.len() == 1 && fields["confirm"]["type"] == "boolean");
        let message = request["params"]["message"].as_str().unwrap().to_owned();
        Asked {
            message,
            params,
            call,
            request,
        }
    }

    /// Gives the id under which the call goes on.
    pub fn respond(&mut self, asked: &Asked, answer: Value) -> u64 {
        if self.meta.is_none() {
            self.write(json!({"id": asked.request["id"], "result": answer}));
            return asked.call;
        }
        let mut params = asked.params.clone();
        params["inputResponses"] = json!({"confirm": answer});
        self.send("tools/call", params)
    }

    pub fn answer(&mut self, asked: &Asked, confirm: bool) -> Told {
        let call = self.respond(
            asked,
            json!({"action": "accept", "content": {"confirm": confirm}}),
        );
        self.finish(call)
    }

    /// Says yes to one question, and gives the call's next.
    pub fn agree_and_hear_more(&mut self, asked: &Asked) -> Asked {
        let call = self.respond(
            asked,
            json!({"action": "accept", "content": {"confirm": true}}),
        );
        self.question(call, asked.params.clone())
    }

    pub fn confirmed(&mut self, tool: &str, arguments: Value) -> Told {
        let asked = self.ask(tool, arguments);
        self.answer(&asked, true)
    }

    pub fn hang_up(&mut self) -> ExitStatus {
        self.server.wait().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

impl Told {
    pub fn json(&self) -> Value {
        serde_json::from_str(self.0["content"][0]["text"].as_str().unwrap()).unwrap()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.0["isError"], false, "{self:?}");
        self.json()
    }

    /// The error's data.
    #[track_caller]
    pub fn refused(&self, code: i32, words: &str) -> Value {
        let error = &self.json()["mhpError"];
        assert!(
            self.0["isError"] == true && error["code"] == code,
            "{self:?}"
        );
        assert!(
            error["message"].as_str().unwrap().contains(words),
            "{error}"
        );
        error["data"].clone()
    }
}
