//! A saved method, whole and as a card.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value, json};

use crate::codec::canonical;
use crate::record::{Error, ErrorKind, Provenance};

/// One version of a method, as its file holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The method's name within its project.
    pub name: String,
    /// The project that owns it, or `_shared`.
    pub project: String,
    /// The action that receives the parameters.
    pub action: String,
    /// The parameters: always an object.
    pub params: Value,
    /// What the method is for: lowercase and sorted.
    #[serde(deserialize_with = "compounds")]
    pub compounds: Vec<String>,
    /// Counts from 1, and rises when the action or the parameters change.
    pub version: u64,
    /// Twelve hex digits that cover the action and the parameters.
    pub hash: String,
    /// When the method was first saved, in Unix seconds.
    pub created: f64,
    /// When it was last saved or retired, in Unix seconds.
    pub updated: f64,
    /// When a device last accepted the parameters, if one has.
    pub validated: Option<Validated>,
    /// Whether it may run.
    pub status: Status,
    /// Who wrote it.
    #[serde(default, deserialize_with = "optional_text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Free text.
    #[serde(default, deserialize_with = "optional_text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// Where the parameters came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The method that this one was adapted from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub derived_from: Option<DerivedFrom>,
}

/// A [`Record`] without its parameters: what lists and searches return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Card {
    /// See [`Record::project`].
    pub project: String,
    /// See [`Record::name`].
    pub name: String,
    /// See [`Record::version`].
    pub version: u64,
    /// See [`Record::hash`].
    pub hash: String,
    /// See [`Record::action`].
    pub action: String,
    /// See [`Record::compounds`].
    #[serde(deserialize_with = "compounds")]
    pub compounds: Vec<String>,
    /// See [`Record::status`].
    pub status: Status,
    /// See [`Record::validated`].
    pub validated: Option<Validated>,
    /// See [`Record::author`].
    #[serde(default, deserialize_with = "optional_text")]
    pub author: Option<String>,
    /// See [`Record::notes`].
    #[serde(default, deserialize_with = "optional_text")]
    pub notes: Option<String>,
    /// See [`Record::source`].
    pub source: Option<Source>,
    /// See [`Record::derived_from`].
    pub derived_from: Option<DerivedFrom>,
    /// See [`Record::updated`].
    pub updated: f64,
}

/// Whether a method may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It is listed, found and run.
    Active,
    /// It is kept for provenance only, until it is saved again.
    Retired,
}

/// A device's word that a method's parameters passed its gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Validated {
    /// When: Unix seconds from a device, though a file may hold a date.
    pub at: Value,
    /// The hash that passed, which is the record's.
    pub hash: String,
}

/// Where a method's parameters came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The kind of origin.
    pub kind: SourceKind,
    /// Which file, page or person.
    #[serde(rename = "ref", default, deserialize_with = "optional_text")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(flatten)]
    pub(super) other: Map<String, Value>,
}

/// The kind of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SourceKind {
    /// A file from the instrument's own software.
    VendorFile,
    /// A manual or a published procedure.
    Manual,
    /// Someone in the lab.
    Person,
    /// An AI agent.
    Agent,
    /// Another method.
    Derived,
}

/// The method that another was adapted from. It may live on another instrument.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DerivedFrom {
    /// Its project.
    #[serde(deserialize_with = "text")]
    pub project: String,
    /// Its name.
    #[serde(deserialize_with = "text")]
    pub name: String,
    /// Its version, as the author gave it: normally an integer.
    #[serde(deserialize_with = "Value::deserialize")]
    pub version: Value,
    #[serde(flatten)]
    pub(super) other: Map<String, Value>,
}

impl Record {
    /// The parameters as the action's own type.
    pub fn params_as<P: DeserializeOwned>(&self) -> Result<P, Error> {
        P::deserialize(&self.params).map_err(|cause| {
            let (method, wanted) = (self.provenance(), std::any::type_name::<P>());
            let message = format!("the parameters of {method} do not fit `{wanted}`: {cause}");
            Error::new(ErrorKind::InvalidValue, message)
        })
    }

    /// Names this version.
    pub fn provenance(&self) -> Provenance {
        Provenance {
            project: self.project.clone(),
            name: self.name.clone(),
            version: self.version,
            hash: self.hash.clone(),
            overrides: None,
        }
    }
}

impl From<Record> for Card {
    fn from(record: Record) -> Self {
        Self {
            project: record.project,
            name: record.name,
            version: record.version,
            hash: record.hash,
            action: record.action,
            compounds: record.compounds,
            status: record.status,
            validated: record.validated,
            author: record.author,
            notes: record.notes,
            source: record.source,
            derived_from: record.derived_from,
            updated: record.updated,
        }
    }
}

pub(super) fn hash(action: &str, params: &Value) -> String {
    canonical::short_hash(&json!({"action": action, "params": params}))
}

/// The spelling under which a compound is stored and searched.
pub(super) fn fold_compound(compound: &str) -> String {
    compound.trim().to_lowercase()
}

/// Reads one compound or a list of them.
pub(super) fn compounds<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let listed = match Value::deserialize(from)? {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        Value::Object(members) => members.into_iter().map(|(key, _)| key.into()).collect(),
        one => vec![one],
    };
    let mut compounds: Vec<_> = listed
        .into_iter()
        .map(|item| match item {
            Value::Null => "none".to_owned(),
            item => fold_compound(&into_text(item)),
        })
        .filter(|compound| !compound.is_empty())
        .collect();
    compounds.sort_unstable();
    compounds.dedup();
    Ok(compounds)
}

/// Python checks no type for descriptive fields, so `notes: 42` must not hide a method.
fn into_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => canonical::text(&other),
    }
}

fn text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Value::deserialize(from).map(into_text)
}

fn optional_text<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Option::deserialize(from)?.map(into_text))
}
