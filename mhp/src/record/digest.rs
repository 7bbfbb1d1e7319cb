//! The fingerprint of a request.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

use super::Operation;
use crate::codec::canonical;

/// The SHA-256 of a request's canonical JSON, shown as `sha256:<hex>`.
#[derive(Clone, Debug)]
pub struct Digest(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    /// Most receipts are never read, and a scalar takes less room than its hash.
    Deferred(Operation, Arc<str>, Value),
    Hashed(Box<str>),
}

impl Digest {
    /// `method` is whatever names the saved method, or null.
    pub(crate) fn new(
        operation: Operation,
        name: &Arc<str>,
        input: &Value,
        method: &Value,
    ) -> Self {
        let is_scalar = matches!(input, Value::Null | Value::Bool(_) | Value::Number(_));
        Self(if is_scalar && method.is_null() {
            Form::Deferred(operation, name.clone(), input.clone())
        } else {
            Form::Hashed(hash(operation, name, input, method).into())
        })
    }

    fn text(&self) -> Cow<'_, str> {
        match &self.0 {
            Form::Deferred(operation, name, input) => {
                hash(*operation, name, input, &Value::Null).into()
            }
            Form::Hashed(text) => Cow::Borrowed(text),
        }
    }
}

fn hash(operation: Operation, name: &str, input: &Value, method: &Value) -> String {
    let request = json!({"operation": operation, "name": name, "input": input, "method": method});
    format!("sha256:{}", canonical::hex(&canonical::sha256(&request)))
}

impl Eq for Digest {}

impl Hash for Digest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text().hash(state);
    }
}

impl PartialEq for Digest {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.text() == other.text()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Box::deserialize(deserializer).map(|text| Self(Form::Hashed(text)))
    }
}
