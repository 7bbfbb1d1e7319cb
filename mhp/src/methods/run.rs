//! Running a method: choosing its parameters, and recording that it ran.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::find::{Found, full_ids, phrase};
use super::id::{Id, RUNS, given};
use super::record::{Card, Record, Status};
use super::store::{Store, at_version, check_action, current, failed, invalid};
use crate::codec::{canonical, nearest};
use crate::os::durable;
use crate::record::{Error, ErrorKind, Provenance, now};

/// Names a saved method to run. On the wire it is a name, or an object.
///
/// [`Methods`](crate::client::Methods) has an example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Value")]
#[must_use]
pub struct MethodRef {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u64>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    overrides: Map<String, Value>,
}

impl MethodRef {
    /// The latest version of `project/name`, or of a bare name in `_shared`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            project: None,
            version: None,
            overrides: Map::new(),
        }
    }

    /// Looks for a bare name in this project.
    pub fn project(mut self, project: impl Into<String>) -> Self {
        self.project = Some(project.into());
        self
    }

    /// Pins a version.
    pub fn version(mut self, version: u64) -> Self {
        self.version = Some(version);
        self
    }

    /// Overrides one parameter, for this run only.
    pub fn with(self, param: impl Into<String>, value: impl Into<Value>) -> Self {
        self.overrides([(param.into(), value.into())])
    }

    /// Overrides several parameters, for this run only.
    pub fn overrides(mut self, params: impl IntoIterator<Item = (String, Value)>) -> Self {
        self.overrides.extend(params);
        self
    }
}

impl From<&str> for MethodRef {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

/// Pins the version on the card.
impl From<&Card> for MethodRef {
    fn from(card: &Card) -> Self {
        Self::new(&card.name)
            .project(&card.project)
            .version(card.version)
    }
}

impl TryFrom<Value> for MethodRef {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self, Error> {
        const KEYS: [&str; 4] = ["name", "project", "version", "overrides"];
        #[derive(Deserialize)]
        struct Fields {
            name: String,
            project: Option<String>,
            version: Option<u64>,
            overrides: Option<Map<String, Value>>,
        }
        let malformed = |cause: &str| {
            invalid(format!(
                "`method` is a name or {{name, project?, version?, overrides?}}{cause}"
            ))
        };
        let members = match value {
            Value::String(name) => return Ok(Self::new(name)),
            Value::Object(members) => members,
            _ => return Err(malformed("")),
        };
        // A whole card may be passed, but a misspelt key would silently run other parameters.
        for key in members.keys().filter(|key| !KEYS.contains(&key.as_str())) {
            if let Some(meant) = nearest(key, KEYS) {
                return Err(malformed(&format!(
                    ": for `{key}`, did you mean `{meant}`?"
                )));
            }
        }
        let fields = Fields::deserialize(Value::Object(members))
            .map_err(|cause| malformed(&format!(": {cause}")))?;
        Ok(Self {
            name: fields.name,
            project: fields.project,
            version: fields.version,
            overrides: fields.overrides.unwrap_or_default(),
        })
    }
}

/// What an invocation says about methods.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// The method to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<MethodRef>,
    /// The project that the run is for; by default the method's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// The compound that the run is for, which lets the device suggest a method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compound: Option<String>,
}

/// An invocation's parameters once its method is applied. They have yet to pass the action's gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Resolved {
    /// The method's parameters, then its overrides, then the explicit ones; later keys win.
    pub params: Value,
    /// Which method they came from.
    pub provenance: Option<Provenance>,
    /// The project that the run is for.
    pub project: Option<String>,
    /// The `methodHint`: advice to save explicit parameters under a project that has no method.
    pub hint: Option<String>,
}

/// A finished job that ran a method.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// The job's id.
    pub job: &'a str,
    /// The session that started it.
    pub session: &'a str,
    /// How it ended: `done`, `failed` or `cancelled`.
    pub state: &'a str,
    /// The project that it was for.
    pub project: Option<&'a str>,
    /// Its result, of which a digest is kept.
    pub result: &'a Value,
}

impl Store {
    /// Works out the parameters for one invocation of `action`.
    ///
    /// A method-driven action with neither a method nor parameters is refused with
    /// [`ErrorKind::MethodRequired`], whose data says what to ask. Any other action without a
    /// method touches neither the disk nor a lock.
    pub fn resolve(
        &self,
        action: &str,
        selection: &Selection,
        params: Option<Value>,
    ) -> Result<Resolved, Error> {
        let params = params
            .filter(|params| !params.is_null())
            .unwrap_or_else(|| json!({}));
        let project = given(selection.project.as_deref());
        if let Some(method) = &selection.method {
            return apply(self.runnable(action, method)?, method, params, project);
        }
        let mut hint = None;
        if self.method_driven.iter().any(|driven| driven == action) {
            let compound = given(selection.compound.as_deref().map(str::trim));
            if params.as_object().is_some_and(Map::is_empty) {
                return Err(self.method_required(action, compound, project)?);
            }
            hint = compound
                .zip(project)
                .and_then(|(compound, project)| self.hint(action, compound, project));
        }
        Ok(Resolved {
            params,
            provenance: None,
            project: project.map(str::to_owned),
            hint,
        })
    }

    /// Appends a run to its method's runs file.
    pub fn record_run(&self, method: &Provenance, run: Run<'_>) -> Result<(), Error> {
        let root = self.writable_root()?;
        let id = Id::new(&method.project, &method.name).map_err(invalid)?;
        let entry = json!({
            "ts": now(),
            "job": run.job,
            "session": run.session,
            "state": run.state,
            "overrides": method.overrides,
            "project": run.project,
            "result_digest": (!run.result.is_null()).then(|| canonical::short_hash(run.result)),
        });
        durable::create_dirs(&root.join(id.project))
            .and_then(|()| durable::append_line(&id.path(root, RUNS), &canonical::text(&entry)))
            .map_err(|cause| failed(format_args!("record a run of {id}"), &cause))
    }

    fn runnable(&self, action: &str, method: &MethodRef) -> Result<Record, Error> {
        let (root, id) = self.locate(&method.name, method.project.as_deref())?;
        let latest = current(root, id)?;
        if latest.status == Status::Retired {
            return Err(invalid(format!(
                "method {id} is retired; save it again to run it"
            )));
        }
        let record = at_version(root, id, latest, method.version)?;
        if record.status == Status::Retired {
            let version = record.version;
            return Err(invalid(format!(
                "version {version} of {id} was retired; run another"
            )));
        }
        if record.action != action {
            let own = &record.action;
            return Err(invalid(format!(
                "method {id} is for action `{own}`, not `{action}`"
            )));
        }
        check_action(action, &self.method_driven).map_err(invalid)?;
        Ok(record)
    }

    /// Advice must not stop a run, so a folder that cannot be read gives none.
    fn hint(&self, action: &str, compound: &str, project: &str) -> Option<String> {
        let own = self
            .view()
            .active(Some(compound), Some(project), Some(action))
            .ok()?;
        own.is_empty().then(|| {
            format!(
                "project {project} has no saved method for {compound}; \
                 if these parameters work, keep them there with methods/save"
            )
        })
    }

    fn method_required(
        &self,
        action: &str,
        compound: Option<&str>,
        project: Option<&str>,
    ) -> Result<Error, Error> {
        let found = match compound {
            Some(compound) => self.find(compound, project, Some(action))?,
            None => self.offer(action, project)?,
        };
        let message =
            format!("`{action}` runs a saved method; name one in `method`, or give `params`");
        let mut error = Error::new(ErrorKind::MethodRequired, message);
        if let Value::Object(found) = json!(found) {
            for (key, value) in found {
                error = error.with(&key, value);
            }
        }
        Ok(error
            .with("action", action)
            .with("project", project)
            .with("compound", compound))
    }

    /// Without a compound to go by, every method of the action is a candidate.
    fn offer(&self, action: &str, project: Option<&str>) -> Result<Found, Error> {
        let mut view = self.view();
        let mut candidates = view.active(None, project, Some(action))?;
        if candidates.is_empty() && project.is_some() {
            candidates = view.active(None, None, Some(action))?;
        }
        if candidates.is_empty() {
            let ask = "This instrument has no saved method yet. Which parameters should I run?";
            return Ok(Found::nothing(ask.to_owned(), None));
        }
        let (purpose, ids) = (phrase(" for project", project), full_ids(&candidates));
        Ok(Found::Several {
            ask: format!("Which of these methods should I run{purpose}: {ids}?"),
            candidates,
            new_project: None,
        })
    }
}

fn apply(
    record: Record,
    method: &MethodRef,
    explicit: Value,
    project: Option<&str>,
) -> Result<Resolved, Error> {
    let Value::Object(explicit) = explicit else {
        return Err(invalid("`params` must be an object"));
    };
    let mut overrides = method.overrides.clone();
    overrides.extend(explicit);
    let mut provenance = record.provenance();
    let mut params = record.params;
    for (key, value) in &overrides {
        params[key] = value.clone();
    }
    provenance.overrides = Some(overrides).filter(|overrides| !overrides.is_empty());
    Ok(Resolved {
        params,
        provenance: Some(provenance),
        project: Some(project.map_or(record.project, str::to_owned)),
        hint: None,
    })
}
