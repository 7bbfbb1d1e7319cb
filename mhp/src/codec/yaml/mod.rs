//! YAML as people write it. No other module names `serde_yaml`.
//!
//! A document is read into [`Node`]s, which keep their order and their place in the text.

mod flaw;
mod read;
mod survey;
mod write;

use serde_json::{Number, Value};

use super::json::object;
pub(crate) use read::read;
pub(crate) use write::write;

/// One value of a document.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    /// The byte offset of its key, or else of the nearest text that is known.
    pub at: usize,
    pub data: Data,
    /// How a number or boolean was spelt, for a reader that wants text: `1.10`, `off`.
    spelling: Option<Box<str>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Data {
    #[default]
    Null,
    /// The value of a key without a colon: prose that a comma cut off, as in `{notes: a, b}`.
    Cut,
    Bool(bool),
    Number(Number),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    fn new(at: usize, data: Data) -> Self {
        Self {
            at,
            data,
            spelling: None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null | Data::Cut)
    }

    /// A map's entries. Anything else has none.
    pub fn entries(&self) -> &[(String, Node)] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items. Anything else has none.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    /// The value under `key`, even if it is null.
    pub fn entry(&self, key: &str) -> Option<&Node> {
        let (_, node) = self.entries().iter().find(|(name, _)| name == key)?;
        (!matches!(node.data, Data::Cut)).then_some(node)
    }

    /// The value under `key`, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).filter(|node| !node.is_null())
    }

    /// A scalar as it was written.
    pub fn text(&self) -> Option<String> {
        match (&self.data, &self.spelling) {
            (Data::Text(text), _) => Some(text.clone()),
            (_, Some(spelling)) => Some(spelling.to_string()),
            (Data::Number(number), None) => Some(number.to_string()),
            (Data::Bool(flag), None) => Some(flag.to_string()),
            _ => None,
        }
    }

    pub fn to_json(&self) -> Value {
        match &self.data {
            Data::Null | Data::Cut => Value::Null,
            Data::Bool(flag) => Value::Bool(*flag),
            Data::Number(number) => Value::Number(number.clone()),
            Data::Text(text) => Value::String(text.clone()),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => {
                object(entries.iter().map(|(key, node)| (key, node.to_json()))).into()
            }
        }
    }
}

impl From<&Value> for Node {
    fn from(value: &Value) -> Self {
        let data = match value {
            Value::Null => Data::Null,
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Number(number) => Data::Number(number.clone()),
            Value::String(text) => Data::Text(text.clone()),
            Value::Array(items) => Data::List(items.iter().map(Self::from).collect()),
            Value::Object(map) => Data::Map(
                map.iter()
                    .map(|(key, value)| (key.clone(), value.into()))
                    .collect(),
            ),
        };
        Self::new(0, data)
    }
}
