//! Comparing two methods, or two versions of one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::id::given;
use super::store::Store;
use crate::codec::canonical;
use crate::record::{Error, Provenance};

/// What to compare.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DiffRequest {
    /// The first method.
    pub a: String,
    /// The second method; by default the first.
    pub b: Option<String>,
    /// The version of the first; by default its latest.
    pub a_version: Option<u64>,
    /// The version of the second; by default its latest.
    pub b_version: Option<u64>,
    /// The project of either method, unless its name includes one.
    pub project: Option<String>,
}

/// The answer to `methods/diff`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Diff {
    /// The first method.
    pub a: Provenance,
    /// The second method.
    pub b: Provenance,
    /// The two actions, if they differ.
    pub action: Option<Change<String>>,
    /// The parameters that differ. One that a method lacks shows as null.
    pub params: BTreeMap<String, Change<Value>>,
    /// True exactly when the two hashes are equal.
    pub same: bool,
}

/// A value that differs between two methods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change<T> {
    /// Its value in the first.
    pub from: T,
    /// Its value in the second.
    pub to: T,
}

impl Store {
    /// What differs between two methods. As for the hash, `30` is not `30.0` and null is not absent.
    pub fn diff(&self, request: &DiffRequest) -> Result<Diff, Error> {
        let get = |name: &str, version| {
            let project = request.project.as_deref().filter(|_| !name.contains('/'));
            self.get(name, project, version)
        };
        let a = get(&request.a, request.a_version)?;
        let b = get(
            given(request.b.as_deref()).unwrap_or(&request.a),
            request.b_version,
        )?;
        let spelling = |params: &Value, key: &str| params.get(key).map(canonical::text);
        let params: BTreeMap<_, _> = [&a.params, &b.params]
            .into_iter()
            .filter_map(Value::as_object)
            .flat_map(|params| params.keys())
            .filter(|key| spelling(&a.params, key) != spelling(&b.params, key))
            .map(|key| {
                let (from, to) = (a.params[key].clone(), b.params[key].clone());
                (key.clone(), Change { from, to })
            })
            .collect();
        Ok(Diff {
            a: a.provenance(),
            b: b.provenance(),
            same: params.is_empty() && a.action == b.action,
            action: (a.action != b.action).then_some(Change {
                from: a.action,
                to: b.action,
            }),
            params,
        })
    }
}
