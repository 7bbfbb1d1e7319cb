//! A method before it is saved.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::record::{DerivedFrom, Source, SourceKind};
use super::store::invalid;
use crate::record::{Error, Provenance};

/// A method to save, with parameters of the action's own type.
///
/// It needs at least one compound. An author, notes, source or origin left unsaid carries over from
/// the method's previous version.
///
/// [`Methods`](crate::client::Methods) has an example.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Draft<P> {
    params: P,
    fields: Map<String, Value>,
}

impl<P> Draft<P> {
    /// A draft called `name`, or `project/name`.
    pub fn new(name: impl Into<String>, params: P) -> Self {
        let fields = Map::new();
        Self { params, fields }.set("name", name.into())
    }

    /// The project that owns the method. The default is `_shared`.
    pub fn project(self, project: impl Into<String>) -> Self {
        self.set("project", project.into())
    }

    /// What the method is for.
    pub fn compounds(self, compounds: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let compounds: Vec<String> = compounds.into_iter().map(Into::into).collect();
        self.set("compounds", compounds)
    }

    /// Who wrote it. The default is the session that first saves it.
    pub fn author(self, author: impl Into<String>) -> Self {
        self.set("author", author.into())
    }

    /// Free text.
    pub fn notes(self, notes: impl Into<String>) -> Self {
        self.set("notes", notes.into())
    }

    /// Where the parameters came from: which file, page or person.
    pub fn source(self, kind: SourceKind, reference: impl Into<String>) -> Self {
        let source = Source {
            kind,
            reference: Some(reference.into()),
            other: Map::new(),
        };
        self.set("source", json!(source))
    }

    /// The method that this one was adapted from.
    pub fn derived_from(self, origin: &Provenance) -> Self {
        let origin = DerivedFrom {
            project: origin.project.clone(),
            name: origin.name.clone(),
            version: origin.version.into(),
            other: Map::new(),
        };
        self.set("derived_from", json!(origin))
    }

    fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(key.to_owned(), value.into());
        self
    }
}

impl<P: Serialize> Draft<P> {
    /// The draft as [`Store::save`](super::Store::save) and `methods/save` take it.
    pub fn into_value(self, action: &str) -> Result<Value, Error> {
        let params = match serde_json::to_value(&self.params) {
            Ok(Value::Null) => json!({}),
            Ok(params) => params,
            Err(cause) => return Err(invalid(format!("the parameters are not JSON: {cause}"))),
        };
        Ok(self
            .set("action", action)
            .set("params", params)
            .fields
            .into())
    }
}
