//! A card, and the way to its device.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::codec::json;
use crate::record::{Error, ErrorKind};

/// One device of a [`Directory`](super::Directory). A manifest is a JSON array of them.
///
/// [`directory`](crate::lab::directory) has an example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Row")]
pub struct Entry {
    card: Map<String, Value>,
    target: String,
    // Copied out of the card, since a search compares them for every candidate.
    #[serde(skip)]
    id: Box<str>,
    #[serde(skip)]
    class: Box<str>,
}

#[derive(Deserialize)]
struct Row {
    card: Value,
    target: String,
}

impl TryFrom<Row> for Entry {
    type Error = Error;

    fn try_from(row: Row) -> Result<Self, Error> {
        Self::new(row.card, row.target)
    }
}

impl Entry {
    /// The device at `target`, with the card that it describes itself by.
    ///
    /// # Errors
    /// Unless the card is an object with an `id`.
    pub fn new(card: Value, target: impl Into<String>) -> Result<Self, Error> {
        let target = target.into();
        let text = |key| Some(Box::<str>::from(card.get(key)?.as_str()?));
        let (id, class) = (text("id"), text("class").unwrap_or_default());
        match (card, id) {
            (Value::Object(card), Some(id)) if !id.is_empty() => Ok(Self {
                card,
                target,
                id,
                class,
            }),
            _ => {
                let target = json::excerpt(&target);
                let message = format!("the card of `{target}` must be an object with a text `id`");
                Err(Error::new(ErrorKind::InvalidValue, message))
            }
        }
    }

    /// The device's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Where the device is reached.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The card, as it was given.
    pub fn card(&self) -> &Map<String, Value> {
        &self.card
    }

    pub(super) fn class(&self) -> &str {
        &self.class
    }

    pub(super) fn location(&self) -> &str {
        (self.card.get("location").and_then(Value::as_str)).unwrap_or_default()
    }

    pub(super) fn has_tag(&self, tag: &str) -> bool {
        let tags = self.card.get("tags").and_then(Value::as_array);
        tags.is_some_and(|tags| tags.iter().any(|it| it == tag))
    }

    /// Visits all the text that the device is found by.
    pub(super) fn each_text(&self, mut visit: impl FnMut(&str)) {
        for (key, value) in &self.card {
            let values = match (key.as_str(), value) {
                ("tags" | "signals" | "settings" | "actions", Value::Array(names)) => &names[..],
                ("id" | "class" | "make" | "model" | "location" | "description" | "notes", _) => {
                    std::slice::from_ref(value)
                }
                _ => &[],
            };
            for value in values {
                match value {
                    Value::Null => {}
                    Value::String(text) => visit(text),
                    // YAML makes a number of `model: 7890`.
                    other => visit(&other.to_string()),
                }
            }
        }
    }
}
