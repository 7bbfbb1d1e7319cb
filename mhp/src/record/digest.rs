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
    let (name, operation) = (name.into(), json!(operation));
    let request = canonical::object([
        ("input", input),
        ("method", method),
        ("name", &name),
        ("operation", &operation),
    ]);
    format!("sha256:{}", canonical::sha256_hex(request))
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Run logs keep digests. This one is from Python's `json.dumps(sort_keys=True)`.
    #[test]
    fn a_digest_is_the_hash_of_the_canonical_request() {
        let input = json!({"volume": 0.25, "at": [1, 1e-5, 30.0]});
        let digest = Digest::new(Operation::Invoke, &"dose µ".into(), &input, &Value::Null);
        let hash = "38ab7f52cf0168cbfbce20bbef2ab839ea1ab56dd9d3d847c6470a1d31fd950c";
        assert_eq!(digest.to_string(), format!("sha256:{hash}"));
    }
}
