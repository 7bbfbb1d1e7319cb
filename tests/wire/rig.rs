//! A client at the other end of a pair of pipes.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::thread::{self, JoinHandle};

use mhp::Device;
use serde_json::{Value, json};

pub use crate::stirrer::{Motor, Stirrer, builder, start, start_with};

/// One session.
pub struct Client {
    requests: Option<PipeWriter>,
    frames: BufReader<PipeReader>,
    server: Option<JoinHandle<io::Result<()>>>,
    ids: u64,
    early: HashMap<u64, Value>,
    pub events: Vec<Value>,
}

impl Client {
    pub fn of<D: Send + Sync + 'static>(device: &Device<D>) -> Self {
        let ((input, requests), (frames, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
        let device = device.clone();
        Self {
            requests: Some(requests),
            frames: BufReader::new(frames),
            server: Some(thread::spawn(move || device.serve(input, output))),
            ids: 0,
            early: HashMap::new(),
            events: Vec::new(),
        }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.requests.as_ref().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.ids += 1;
        let call = json!({"jsonrpc": "2.0", "id": self.ids, "method": method, "params": params});
        self.send_bytes(format!("{call}\n").as_bytes());
        self.ids
    }

    /// None at the end of output.
    pub fn frame(&mut self) -> Option<Value> {
        let mut line = String::new();
        self.frames.read_line(&mut line).unwrap();
        assert!(line.is_ascii(), "{line}");
        (!line.is_empty()).then(|| serde_json::from_str(&line).unwrap())
    }

    pub fn reply(&mut self, id: u64) -> Value {
        while !self.early.contains_key(&id) {
            self.sort_frame();
        }
        self.early.remove(&id).unwrap()
    }

    pub fn event(&mut self, name: &str) -> Value {
        let name = format!("notifications/{name}");
        loop {
            match self.events.iter().position(|event| event["method"] == name) {
                Some(place) => return self.events.remove(place)["params"].take(),
                None => self.sort_frame(),
            }
        }
    }

    fn sort_frame(&mut self) {
        let frame = self.frame().expect("the output has ended");
        match frame["id"].as_u64() {
            Some(id) => assert!(
                self.early.insert(id, frame).is_none(),
                "two replies to {id}"
            ),
            None => self.events.push(frame),
        }
    }

    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply(id);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn fails(&mut self, code: i32, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut reply = self.reply(id);
        assert_eq!(reply["error"]["code"], code, "{method}: {reply}");
        assert!(reply.get("result").is_none());
        reply["error"].take()
    }

    pub fn open(&mut self) -> Value {
        self.ok("commands/open", json!({}))["commandId"].take()
    }

    pub fn outcome(&mut self, command: &Value) -> Value {
        self.ok("commands/reconcile", json!({"commandId": command}))["outcome"].take()
    }

    pub fn state(&mut self) -> Value {
        self.ok("ping", json!({}))["state"].take()
    }

    /// Ends the input, and gives every frame that is still to come.
    pub fn finish(mut self) -> Vec<Value> {
        self.requests = None;
        let frames = std::iter::from_fn(|| self.frame()).collect();
        self.server.take().unwrap().join().unwrap().unwrap();
        frames
    }
}

pub fn speed(value: impl Into<Value>) -> Value {
    json!({"name": "speed", "value": value.into()})
}

pub fn with(mut params: Value, key: &str, value: impl Into<Value>) -> Value {
    params[key] = value.into();
    params
}
