//! The protocol's errors.

use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::codec::json;
use crate::shape::Violation;

/// Why a device refused or failed a request.
///
/// [`record`](crate::record) has an example.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    kind: ErrorKind,
    message: String,
    data: Map<String, Value>,
}

/// The kind of an [`Error`]. Each is one error code on the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum ErrorKind {
    /// The frame is not JSON, or is past a bound.
    Parse = -32700,
    /// The frame is not one JSON-RPC request.
    InvalidRequest = -32600,
    /// No such RPC method.
    UnknownMethod = -32601,
    /// An RPC parameter is missing, misspelt or of the wrong type.
    InvalidParams = -32602,
    /// A fault in the driver or the host.
    Internal = -32603,
    /// A read failed, or a request failed before any effect.
    Failed = -32000,
    /// A value is outside its limits.
    LimitViolation = -32010,
    /// An interlock is false, stale or unreadable.
    InterlockOpen = -32011,
    /// A person must confirm this request.
    ApprovalRequired = -32012,
    /// The capability may never be operated.
    Forbidden = -32013,
    /// A value has the wrong type or fields.
    InvalidValue = -32014,
    /// The action needs a saved method or explicit parameters.
    MethodRequired = -32015,
    /// The device is latched in `fault`, or this request's outcome is unknown.
    DeviceFault = -32020,
    /// A job or another request is in the way.
    DeviceBusy = -32021,
    /// The device is stopped, or a stop overtook this request.
    EStopActive = -32022,
    /// This session does not hold the lease.
    NotLeased = -32030,
    /// No such capability, resource or method.
    UnknownName = -32040,
    /// No such job.
    JobNotFound = -32041,
    /// The device or action cannot do this.
    NotSupported = -32050,
}

impl ErrorKind {
    /// The JSON-RPC error code.
    pub fn code(self) -> i32 {
        self as i32
    }

    /// A code that we do not know is a plain failure.
    fn from_code(code: i64) -> Self {
        use ErrorKind::*;
        [
            Parse,
            InvalidRequest,
            UnknownMethod,
            InvalidParams,
            Internal,
            LimitViolation,
            InterlockOpen,
            ApprovalRequired,
            Forbidden,
            InvalidValue,
            MethodRequired,
            DeviceFault,
            DeviceBusy,
            EStopActive,
            NotLeased,
            UnknownName,
            JobNotFound,
            NotSupported,
        ]
        .into_iter()
        .find(|kind| i64::from(kind.code()) == code)
        .unwrap_or(Failed)
    }
}

impl Error {
    /// An error whose message names the cause and the fix.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            data: Map::new(),
        }))
    }

    /// Adds a key to the error's data.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.data.insert(key.to_owned(), value.into());
        self
    }

    /// What kind of error this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Details for programs, such as the limits that a value broke.
    pub fn data(&self) -> &Map<String, Value> {
        &self.0.data
    }

    /// About how many bytes it keeps alive.
    pub(crate) fn weight(&self) -> usize {
        self.0.message.len() + self.0.data.values().map(json::size).sum::<usize>()
    }
}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        let kind = match violation.breaks_limit() {
            true => ErrorKind::LimitViolation,
            false => ErrorKind::InvalidValue,
        };
        let error = Self::new(kind, violation.to_string());
        let data = violation.into_data().into_iter();
        data.fold(error, |error, (key, value)| error.with(key, value))
    }
}

impl Serialize for Error {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("code", &self.kind().code())?;
        map.serialize_entry("message", &self.0.message)?;
        if !self.data().is_empty() {
            map.serialize_entry("data", self.data())?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Error {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Wire {
            code: i64,
            message: String,
            #[serde(default)]
            data: Value,
        }
        let Wire {
            code,
            message,
            data,
        } = Wire::deserialize(deserializer)?;
        let error = Self::new(ErrorKind::from_code(code), message);
        Ok(match data {
            Value::Object(data) => Self(Box::new(Details { data, ..*error.0 })),
            Value::Null => error,
            detail => error.with("detail", detail),
        })
    }
}
