//! The named parameters of one call.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::codec::{json, nearest};
use crate::record::{Error, ErrorKind};

/// Null counts as absent, since the Python client sends it for what it leaves out.
#[derive(Debug, Default)]
pub(crate) struct Params(pub(crate) Map<String, Value>);

impl Params {
    /// Unknown keys are ignored, but a near miss of a known one would switch it off unseen.
    pub(crate) fn expect(&self, known: &[&str]) -> Result<(), Error> {
        for key in self.0.keys().filter(|key| !known.contains(&key.as_str())) {
            let asks_dry = |known: &&str| *known == "dryRun" && key.to_lowercase().contains("dry");
            let known = || known.iter().copied();
            if let Some(meant) = nearest(key, known()).or_else(|| known().find(asks_dry)) {
                let key = json::excerpt(key);
                return Err(invalid(format!(
                    "no parameter `{key}`; did you mean `{meant}`?"
                )));
            }
        }
        Ok(())
    }

    /// Refuses keys that a caller relies on, but that would be ignored.
    pub(crate) fn refuse(&self, keys: &[&str], fix: &str) -> Result<(), Error> {
        let is_given = |key: &&&str| self.0.get(**key).is_some_and(|value| !value.is_null());
        match keys.iter().find(is_given) {
            Some(key) => Err(invalid(format!("`{key}` has no effect here; {fix}"))),
            None => Ok(()),
        }
    }

    pub(crate) fn optional<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, Error> {
        let value = self.0.remove(key).unwrap_or_default();
        serde_json::from_value(value).map_err(|error| malformed(key, &error))
    }

    pub(crate) fn required<T: DeserializeOwned>(&mut self, key: &str) -> Result<T, Error> {
        self.optional(key)?
            .ok_or_else(|| invalid(format!("the parameter `{key}` is missing")))
    }

    /// All of them, as one struct with these keys.
    pub(crate) fn into_struct<T: DeserializeOwned>(self, known: &[&str]) -> Result<T, Error> {
        self.expect(known)?;
        serde_json::from_value(self.0.into()).map_err(|error| malformed("params", &error))
    }
}

impl From<Value> for Params {
    fn from(value: Value) -> Self {
        match value {
            Value::Object(members) => Self(members),
            _ => Self::default(),
        }
    }
}

/// serde repeats a string that it did not expect, however long.
fn malformed(key: &str, error: &serde_json::Error) -> Error {
    invalid(format!("`{key}`: {:.300}", error.to_string()))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::InvalidParams, message)
}
