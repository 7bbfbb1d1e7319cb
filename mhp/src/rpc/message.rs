//! JSON-RPC 2.0 as MHP uses it: one object for each frame, with named parameters.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::codec::json::{self, Bounds};
use crate::codec::nearest;
use crate::record::{Error, ErrorKind, Event, STOP};
use crate::runtime::Params;

/// Parameters without which a request does more than its caller meant.
const SAFEGUARDS: [&str; 2] = ["dryRun", "commandId"];

/// One frame from a caller.
#[derive(Debug)]
pub(crate) struct Call {
    /// Without one, no reply is wanted.
    pub(super) id: Option<Value>,
    pub(super) method: String,
    /// Or what is wrong with the frame.
    pub(super) params: Result<Params, Error>,
}

impl Call {
    pub(crate) fn parse(frame: &[u8]) -> Self {
        let mut message = match json::parse(frame, &Bounds::WIRE) {
            Ok(Value::Object(message)) => message,
            Ok(_) => {
                return Self::invalid(None, "a frame is one JSON object; there are no batches");
            }
            Err(error) => return Self::stop_in(frame).unwrap_or_else(|| Self::unparsable(&error)),
        };
        let id = message.remove("id");
        if matches!(
            id,
            Some(Value::Bool(_) | Value::Array(_) | Value::Object(_))
        ) {
            return Self::invalid(None, "`id` must be a number or a string");
        }
        let Some(Value::String(method)) = message.remove("method") else {
            return Self::invalid(id, "a request needs a `method`, as a string");
        };
        let mut strays = message
            .keys()
            .filter(|key| !matches!(key.as_str(), "jsonrpc" | "params"));
        let misplaced = strays.find_map(|key| nearest(key, SAFEGUARDS));
        let params = match message.remove("params") {
            _ if let Some(key) = misplaced => Err(Error::new(
                ErrorKind::InvalidParams,
                format!("`{key}` has no effect beside `params`; put it inside"),
            )),
            None | Some(Value::Null) => Ok(Params::default()),
            Some(Value::Object(params)) => Ok(Params(params)),
            Some(_) => Err(Error::new(
                ErrorKind::InvalidParams,
                "`params` must be an object of named parameters",
            )),
        };
        Self { id, method, params }
    }

    /// The stop in a frame whose parameters cannot be read, such as a reason that is not UTF-8.
    fn stop_in(frame: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Head {
            id: Option<Value>,
            method: String,
        }
        let Head { id, method } = serde_json::from_str(&String::from_utf8_lossy(frame)).ok()?;
        (method == STOP).then(|| Self {
            id: id.filter(|id| id.is_number() || id.is_string()),
            method,
            params: Ok(Params::default()),
        })
    }

    pub(super) fn unparsable(why: &impl ToString) -> Self {
        Self::failed(None, Error::new(ErrorKind::Parse, why.to_string()))
    }

    pub(crate) fn is_stop(&self) -> bool {
        self.method == STOP
    }

    fn invalid(id: Option<Value>, why: &str) -> Self {
        Self::failed(id, Error::new(ErrorKind::InvalidRequest, why))
    }

    fn failed(id: Option<Value>, error: Error) -> Self {
        Self {
            id: Some(id.unwrap_or_default()),
            method: String::new(),
            params: Err(error),
        }
    }
}

/// Appends the reply to the call with this id, if it wants one.
pub(super) fn write_reply(
    out: &mut Vec<u8>,
    id: Option<&Value>,
    reply: Result<impl Serialize, Error>,
) {
    #[derive(Serialize)]
    struct Reply<'a, T> {
        jsonrpc: &'static str,
        id: &'a Value,
        #[serde(skip_serializing_if = "Option::is_none")]
        result: Option<T>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<Error>,
    }
    let Some(id) = id else { return };
    let mut write = |result, error| {
        let jsonrpc = "2.0";
        json::write(
            out,
            &Reply {
                jsonrpc,
                id,
                result,
                error,
            },
        )
    };
    let written = match reply {
        Ok(result) => write(Some(result), None),
        Err(error) => write(None, Some(error)),
    };
    if let Err(why) = written {
        // The request may have run, so this must not read as a refusal.
        let error = Error::new(ErrorKind::Internal, format!("the reply is not JSON: {why}"));
        _ = write(None, Some(error.with("outcome", "unknown")));
    }
}

/// Appends an event as a notification.
pub(crate) fn write_event(out: &mut Vec<u8>, event: &Event) {
    #[derive(Serialize)]
    struct Notification<'a> {
        jsonrpc: &'static str,
        #[serde(flatten)]
        event: &'a Event,
    }
    // An event holds only JSON values and times, so this cannot fail.
    _ = json::write(
        out,
        &Notification {
            jsonrpc: "2.0",
            event,
        },
    );
}
