//! The JSON-RPC messages that the child may send, and the few that the owner composes itself.

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use super::long_text;
use crate::codec::json::excerpt;
use crate::controlled::{RequestId, envelope};

const PROTOCOL_VERSION: &str = "2025-11-25";

pub(super) enum Message {
    /// Holds the whole response.
    Response(RequestId, Value),
    /// A request or a notification, with the reply that it is owed.
    Control(Option<Value>),
}

impl Message {
    pub(super) fn parse(frame: Cow<[u8]>) -> Result<Self, String> {
        let head = ..frame.len().min(256);
        let (head, message) = match frame {
            Cow::Borrowed(frame) => (Cow::from(&frame[head]), envelope::parse(frame)),
            Cow::Owned(frame) => (frame[head].to_vec().into(), long_text::parse(frame)),
        };
        let message = message.map_err(|why| {
            let start = excerpt(&String::from_utf8_lossy(&head));
            format!("the line `{start}` is refused: {why}")
        })?;
        let Value::Object(members) = &message else {
            return Err("a frame must be one JSON object, and never a batch".into());
        };
        if message["jsonrpc"] != "2.0" {
            return Err("a frame's `jsonrpc` is not \"2.0\"".into());
        }
        if members.contains_key("method") {
            return control(members).map(Self::Control);
        }
        only(members, ["result", "error"])?;
        let is_error = |error: &Value| error["code"].is_i64() && error["message"].is_string();
        match (members.get("result"), members.get("error")) {
            (Some(Value::Object(_)), None) => {}
            (None, Some(error)) if is_error(error) => {}
            _ => return Err("a response needs one `result` object or one `error`".into()),
        }
        match message["id"].as_str().and_then(RequestId::parse) {
            Some(id) => Ok(Self::Response(id, message)),
            None => Err("a response's id is not a string of 32 hexadecimal digits".into()),
        }
    }
}

fn control(members: &Map<String, Value>) -> Result<Option<Value>, String> {
    only(members, ["method", "params"])?;
    let params_fit = members.get("params").is_none_or(Value::is_object);
    let Some(method) = members["method"].as_str().filter(|_| params_fit) else {
        return Err("`method` must be a string, and `params` an object".into());
    };
    match members.get("id") {
        None if method == "notifications/tools/list_changed" => {
            Err("the child changed its tools, which are fixed".into())
        }
        None => Ok(None),
        Some(id) if !id.is_string() && !id.is_i64() => {
            Err("a request's id must be a string or an integer".into())
        }
        Some(id) if method == "ping" => Ok(Some(json!({"jsonrpc": "2.0", "id": id, "result": {}}))),
        Some(id) => {
            let error = json!({"code": -32601, "message": "Method not found"});
            Ok(Some(json!({"jsonrpc": "2.0", "id": id, "error": error})))
        }
    }
}

fn only(members: &Map<String, Value>, own: [&str; 2]) -> Result<(), String> {
    let is_known = |key: &str| key == "jsonrpc" || key == "id" || own.contains(&key);
    match members.keys().find(|key| !is_known(key)) {
        Some(key) => Err(format!("`{}` has no place in this frame", excerpt(key))),
        None => Ok(()),
    }
}

/// Refuses a response that reports a protocol error or a tool error.
pub(super) fn check_success(response: &Value) -> Result<(), String> {
    if let Some(message) = response["error"]["message"].as_str() {
        return Err(format!(
            "the child replied with an error: {}",
            excerpt(message)
        ));
    }
    match response["result"].get("isError") {
        None | Some(Value::Bool(false)) => Ok(()),
        Some(_) => Err("a tool reported an error".into()),
    }
}

pub(super) fn initialize(id: RequestId) -> Value {
    let params = json!({
        "protocolVersion": PROTOCOL_VERSION,
        "capabilities": {},
        "clientInfo": {"name": "mhp", "version": env!("CARGO_PKG_VERSION")},
    });
    json!({"jsonrpc": "2.0", "id": id, "method": "initialize", "params": params})
}

pub(super) fn check_initialization(response: &Value) -> Result<(), String> {
    check_success(response)?;
    if response["result"]["protocolVersion"] != PROTOCOL_VERSION {
        return Err(format!("the child did not select MCP {PROTOCOL_VERSION}"));
    }
    if !response["result"]["capabilities"]["tools"].is_object() {
        return Err("the child has no `tools` capability".into());
    }
    Ok(())
}

pub(super) fn initialized() -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/initialized"})
}

pub(super) fn cancelled(id: RequestId) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}
