//! An HTTP client that sends exactly the bytes that it is told to.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use mhp::http::Server;
use serde_json::{Value, json};

pub const JSON: &str = "Content-Type: application/json";

pub struct Caller<S = TcpStream> {
    pub stream: BufReader<S>,
    /// Sent with each call.
    pub headers: Vec<String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub fn dial(server: &Server) -> TcpStream {
    let socket = TcpStream::connect(server.address()).unwrap();
    let patience = Duration::from_secs(60);
    socket.set_read_timeout(Some(patience)).unwrap();
    socket
}

pub fn frame(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
}

impl Caller {
    pub fn of(server: &Server) -> Self {
        Self::over(dial(server))
    }

    pub fn named(server: &Server, id: &str) -> Self {
        Self::of(server).with(&format!("X-MHP-Client: {id}"))
    }
}

impl<S: Read + Write> Caller<S> {
    pub fn over(stream: S) -> Self {
        Self {
            stream: BufReader::new(stream),
            headers: vec![JSON.to_owned()],
        }
    }

    pub fn with(mut self, header: &str) -> Self {
        self.headers.push(header.to_owned());
        self
    }

    pub fn send_bytes(&mut self, bytes: &str) {
        self.stream.get_mut().write_all(bytes.as_bytes()).unwrap();
    }

    /// `start` is a method and a path.
    pub fn send(&mut self, start: &str, body: &str) {
        let mut headers = self.headers.clone();
        if !headers.iter().any(|header| header.starts_with("Host:")) {
            headers.push("Host: localhost".to_owned());
        }
        let (headers, length) = (headers.join("\r\n"), body.len());
        self.send_bytes(&format!(
            "{start} HTTP/1.1\r\n{headers}\r\nContent-Length: {length}\r\n\r\n{body}"
        ));
    }

    pub fn ask(&mut self, start: &str, body: &str) -> Reply {
        self.send(start, body);
        self.reply()
    }

    pub fn reply(&mut self) -> Reply {
        let status = self.line().split(' ').nth(1).unwrap().parse().unwrap();
        let mut headers = HashMap::new();
        while let Some((name, value)) = self.line().split_once(": ") {
            headers.insert(name.to_owned(), value.to_owned());
        }
        let length = headers.get("content-length").map(|it| it.parse().unwrap());
        let body = serde_json::from_slice(&self.bytes(length.unwrap_or(0))).unwrap_or_default();
        Reply {
            status,
            headers,
            body,
        }
    }

    /// The whole JSON-RPC reply.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let reply = self.ask("POST /rpc", &frame(method, params));
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.body
    }

    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.call(method, params);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply["result"].take()
    }

    /// The events of a stream, until it ends.
    pub fn subscribe(mut self) -> impl Iterator<Item = Value> {
        let head = self.ask("GET /events", "");
        assert_eq!(head.headers["content-type"], "text/event-stream");
        let chunks = std::iter::from_fn(move || self.chunk());
        chunks.flat_map(|chunk| {
            let events = chunk.lines().filter_map(|it| it.strip_prefix("data: "));
            let events = events.map(|event| serde_json::from_str(event).unwrap());
            events.collect::<Vec<Value>>()
        })
    }

    /// None for the last one.
    pub fn chunk(&mut self) -> Option<String> {
        let length = usize::from_str_radix(&self.line(), 16).unwrap();
        let chunk = String::from_utf8(self.bytes(length)).unwrap();
        self.line();
        (length > 0).then_some(chunk)
    }

    /// Waits for the server to hang up.
    pub fn await_end(mut self) {
        if let Err(error) = self.stream.read_to_end(&mut Vec::new()) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(self.stream.read_line(&mut line).unwrap(), 0, "it hung up");
        line.trim_end().to_owned()
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = vec![0; count];
        self.stream.read_exact(&mut bytes).unwrap();
        bytes
    }
}

pub fn set_speed(value: u32) -> String {
    frame("settings/write", json!({"name": "speed", "value": value}))
}
