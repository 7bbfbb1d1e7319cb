//! Every method of the protocol that causes no effect, by name.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Params, Runtime, Session, Standing};
use crate::codec::json;
use crate::package::{Described, PROTOCOL_VERSION, Section, Tier};
use crate::record::{self, Artifact, Error, ErrorKind, Event};

/// The answer to a query. A description is large and mostly fixed, so it is written from where it is.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Told<'a> {
    Built(Value),
    Described(Described<'a>),
}

impl From<Told<'_>> for Value {
    fn from(told: Told<'_>) -> Self {
        match told {
            Told::Built(value) => value,
            Told::Described(described) => json!(described),
        }
    }
}

impl Runtime {
    /// Answers a call that is neither an effect nor the stop.
    pub(crate) fn query(
        &self,
        session: &Session,
        method: &str,
        mut params: Params,
    ) -> Result<Told<'_>, Error> {
        if method == "signals/read" {
            params.expect(&["names"])?;
            let names: Option<Vec<String>> = params.optional("names")?;
            return self
                .read_many(session, &names.unwrap_or_default())
                .map(Told::Built);
        }
        drop(self.enter(session));
        let list = |section: Section| json!({section.key(): self.bound.entries(section)});
        Ok(Told::Built(match method {
            "initialize" => self.initialize(session),
            "ping" => {
                let mut reply = json!(self.status(&self.state.lock()));
                (reply["ok"], reply["ts"]) = (true.into(), record::now().into());
                reply
            }
            "device/describe" => return self.describe(params),
            "resources/list" => match self.bound.resources() {
                it if it.is_cut => json!({"resources": it.paths, "truncated": true}),
                it => json!({"resources": it.paths}),
            },
            "resources/read" => match params.required::<String>("path")? {
                uri if uri.starts_with(Artifact::SCHEME) => self.read_artifact(session, &uri)?,
                path => self.bound.read_resource(&path)?,
            },
            "signals/list" => list(Section::Signals),
            "settings/list" => list(Section::Settings),
            "actions/list" => list(Section::Actions),
            "signals/subscribe" => {
                let names: Vec<String> = params.optional("names")?.unwrap_or_default();
                (names.iter()).try_for_each(|name| self.signals.find(name).map(drop))?;
                json!({"subscribed": if names.is_empty() { json!("all") } else { json!(names) }})
            }
            "jobs/list" => {
                let jobs = self.state.lock().jobs();
                json!({"jobs": jobs})
            }
            "jobs/status" | "jobs/pause" | "jobs/cancel" => {
                let id: String = params.required("id")?;
                let job = match method {
                    "jobs/pause" => self.pause(session, &id),
                    "jobs/cancel" => self.cancel(session, &id),
                    _ => self.state.lock().job(&id).cloned(),
                };
                json!({"job": job?})
            }
            "safety/limits" => self.bound.limits(),
            "safety/observe" => json!(self.observe_again()),
            "session/acquire" | "session/renew" => {
                params.expect(&["ttl"])?;
                match (method, params.optional("ttl")?) {
                    ("session/acquire", ttl_s) => self.acquire(session, ttl_s)?,
                    (_, ttl_s) => self.renew(session, ttl_s)?,
                }
            }
            "session/release" => json!({"holder": self.release(session)}),
            "commands/open" => json!({"commandId": self.open_command(session)}),
            "commands/reconcile" => {
                let command: String = params.required("commandId")?;
                let standing = command.parse().map_or(Standing::Unknown, |command| {
                    self.reconcile(session, command, Some(Duration::ZERO))
                });
                match standing {
                    Standing::NotRun => json!({"outcome": "not_run"}),
                    Standing::Running(job) => json!({"outcome": "running", "job": job}),
                    Standing::Finished(receipt) => {
                        json!({"outcome": "finished", "receipt": receipt})
                    }
                    Standing::Unknown => json!({"outcome": "unknown"}),
                }
            }
            "sim/fault" => self.stage_fault(&mut params)?,
            _ => self.query_methods(session, method, params)?,
        }))
    }

    fn initialize(&self, session: &Session) -> Value {
        let device = &self.bound.descriptor;
        json!({
            "protocolVersion": PROTOCOL_VERSION,
            "session": session,
            "device": {
                "id": device.id, "class": device.class, "make": device.make, "model": device.model,
            },
            "capabilities": {
                "signals": !device.signals.is_empty(),
                "settings": !device.settings.is_empty(),
                "actions": !device.actions.is_empty(),
                "methods": self.has_methods(),
                "subscribe": true,
                "lease": true,
                "estop": device.safety.estop,
                "resources": self.bound.has_package(),
                "watchdog_s": self.watchdog_s(),
                "commandIds": true,
                "observedStop": true,
                "simulated": self.options.simulated,
            },
        })
    }

    fn has_methods(&self) -> bool {
        self.bound.descriptor.actions.iter().any(|it| it.methods)
    }

    fn describe(&self, mut params: Params) -> Result<Told<'_>, Error> {
        params.expect(&["detail", "select"])?;
        let state = self.device_state().as_str();
        let select: Option<Map<String, Value>> = params.optional("select")?;
        if let Some(select) = select.filter(|select| !select.is_empty()) {
            return self.bound.select(&select, state).map(Told::Built);
        }
        let tier = params.optional("detail")?.unwrap_or_default();
        let overview =
            (tier == Tier::Summary && self.has_methods()).then(|| self.methods.overview());
        let overview = overview.transpose()?.map(|overview| json!(overview));
        Ok(Told::Described(self.bound.describe(tier, state, overview)))
    }

    fn query_methods(
        &self,
        session: &Session,
        method: &str,
        mut params: Params,
    ) -> Result<Value, Error> {
        let store = &self.methods;
        let by = session.clone();
        Ok(match method {
            "methods/list" => {
                let keys = ["compound", "project", "action", "query", "retired"];
                json!(store.list(&params.into_struct(&keys)?)?)
            }
            "methods/find" => {
                params.expect(&["compound", "project", "action"])?;
                let compound: String = params.required("compound")?;
                let project: Option<String> = params.optional("project")?;
                let action: Option<String> = params.optional("action")?;
                json!(store.find(&compound, project.as_deref(), action.as_deref())?)
            }
            "methods/get" | "methods/delete" => {
                params.expect(&["name", "project", "version"])?;
                let name: String = params.required("name")?;
                let project: Option<String> = params.optional("project")?;
                if method == "methods/get" {
                    let version = params.optional("version")?;
                    return Ok(json!(store.get(&name, project.as_deref(), version)?));
                }
                let retired = store.retire(&name, project.as_deref())?;
                let method = json!(retired.method);
                (self.state.lock()).emit(|| Event::MethodRetired { method, by });
                json!(retired)
            }
            "methods/save" => {
                params.expect(&["method", "note"])?;
                let note: Option<String> = params.optional("note")?;
                let gate = |action: &str, params: &Value| self.check_method(action, params);
                let saved =
                    store.save(params.required("method")?, session, note.as_deref(), gate)?;
                let method = json!(saved.saved);
                self.state.lock().emit(|| Event::MethodSaved { method, by });
                json!(saved)
            }
            "methods/diff" => {
                let keys = ["a", "b", "aVersion", "bVersion", "project"];
                json!(store.diff(&params.into_struct(&keys)?)?)
            }
            _ => {
                let message = format!("no method `{}`", json::excerpt(method));
                return Err(Error::new(ErrorKind::UnknownMethod, message));
            }
        })
    }
}
