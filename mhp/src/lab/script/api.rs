//! Everything that a script can call. There is no way here to approve or to reset.

use std::rc::Rc;
use std::time::Duration;

use rhai::{Dynamic, Engine, EvalAltResult, Map, Position};
use serde::Deserialize;
use serde_json::{Value, json};

use super::effects::{Effect, Selection};
use super::session::{Session, Used};
use super::supervision::Supervision;
use super::values::{from_json, to_json};
use super::{Cause, Failure};
use crate::codec::json::excerpt;
use crate::package::Tier;
use crate::record::{ArtifactRef, Error, ErrorKind};

type Answer = Result<Dynamic, Box<EvalAltResult>>;

/// Each is called with a map of the protocol's parameters.
const QUERIES: [(&str, &str); 6] = [
    ("list_methods", "methods/list"),
    ("find_method", "methods/find"),
    ("get_method", "methods/get"),
    ("diff_methods", "methods/diff"),
    ("save_method", "methods/save"),
    ("retire_method", "methods/delete"),
];

#[derive(Clone)]
pub(super) struct LabObject(pub(super) Rc<Session>);

#[derive(Clone)]
struct DeviceObject(Rc<Session>, Rc<Used>);

/// A failure as Rhai raises it. One that ends the script passes every `catch`.
pub(super) fn raise(supervision: &Supervision, failure: Failure) -> Box<EvalAltResult> {
    let ending = match (supervision.check(), failure.cause) {
        (Err(ending), _) => ending,
        (Ok(()), Cause::Uncaught) => {
            let error =
                (failure.error).unwrap_or_else(|| Error::new(ErrorKind::Failed, failure.message));
            let (code, message) = (error.kind().code(), error.to_string());
            let thrown = json!({"code": code, "message": message, "data": error.data()});
            return EvalAltResult::ErrorRuntime(from_json(&thrown), Position::NONE).into();
        }
        (Ok(()), _) => supervision.end(failure),
    };
    EvalAltResult::ErrorTerminated(Dynamic::from(ending), Position::NONE).into()
}

fn answer(session: &Session, call: impl FnOnce() -> Result<Value, Failure>) -> Answer {
    let supervision = &session.supervision;
    let result = session.checkpoint().and_then(|()| call());
    (result.map(|it| from_json(&it))).map_err(|failure| raise(supervision, failure))
}

impl DeviceObject {
    fn call(&self, call: impl FnOnce(&Session, &Used) -> Result<Value, Failure>) -> Answer {
        answer(&self.0, || call(&self.0, &self.1))
    }

    fn invoke(&self, action: &str, params: Map, options: Map) -> Answer {
        self.call(|session, used| session.perform(used, invocation(action, params, options)?))
    }

    fn start(&self, action: &str, params: Map, options: Map) -> Answer {
        self.call(|session, used| {
            session.start(used, invocation(action, params, options)?)?;
            Ok(Value::Null)
        })
    }
}

pub(super) fn register(engine: &mut Engine, session: &Rc<Session>) {
    register_lab(engine);
    register_reads(engine);
    register_effects(engine);
    // These hide Rhai's own two, which nothing can interrupt.
    let [whole, fractional] = [(); 2].map(|()| LabObject(session.clone()));
    engine.register_fn("sleep", move |time: i64| whole.sleep(time.into()));
    engine.register_fn("sleep", move |time: f64| fractional.sleep(time.into()));
}

impl LabObject {
    fn sleep(&self, time: Dynamic) -> Answer {
        answer(&self.0, || {
            self.0.sleep(seconds(&time)?).map(|()| Value::Null)
        })
    }

    fn device(&mut self, id: &str) -> Answer {
        let used = (self.0.checkpoint().and_then(|()| self.0.device(id)))
            .map_err(|it| raise(&self.0.supervision, it))?;
        Ok(Dynamic::from(DeviceObject(self.0.clone(), used)))
    }

    fn param(&self, name: &str) -> Option<&Value> {
        self.0.supervision.script.params.get(name)
    }
}

fn register_lab(engine: &mut Engine) {
    engine
        .register_type_with_name::<LabObject>("Lab")
        .register_indexer_get(LabObject::device)
        .register_fn("sleep", |lab: LabObject, time: Dynamic| lab.sleep(time))
        .register_get("planning", |lab: &mut LabObject| {
            lab.0.supervision.lab.is_plan()
        })
        .register_get("elapsed", |lab: &mut LabObject| {
            lab.0.supervision.elapsed().as_secs_f64()
        })
        .register_fn("ids", |lab: LabObject| {
            answer(&lab.0, || Ok(lab.0.supervision.lab.ids()?.into()))
        })
        .register_fn("param", |lab: LabObject, name: &str| {
            let missing = || {
                mistake(format!(
                    "the script needs the parameter `{}`",
                    excerpt(name)
                ))
            };
            answer(&lab.0, || lab.param(name).cloned().ok_or_else(missing))
        })
        .register_fn("param", |lab: LabObject, name: &str, default: Dynamic| {
            lab.param(name).map_or(default, from_json)
        })
        .register_fn("estop", |lab: LabObject, reason: &str| {
            let supervision = &lab.0.supervision;
            answer(&lab.0, || {
                stopped(supervision, supervision.lab.estop_all(reason))
            })
        });
}

fn register_reads(engine: &mut Engine) {
    engine
        .register_type_with_name::<DeviceObject>("Device")
        .register_get("id", |it: &mut DeviceObject| it.1.id.clone())
        .register_get("running", |it: &mut DeviceObject| {
            it.call(|session, used| Ok(session.follow(used, Duration::ZERO).into()))
        })
        .register_fn("read", |it: DeviceObject, signal: &str| {
            it.call(|_, used| Ok(used.device.read_named(signal)?))
        })
        .register_fn("status", |it: DeviceObject| {
            it.call(|_, used| Ok(json!(used.device.status()?)))
        })
        .register_fn("describe", |it: DeviceObject| {
            it.call(|_, used| Ok(used.device.describe(Tier::Summary)?))
        })
        .register_fn("fetch", |it: DeviceObject, stored: Map| {
            it.call(|_, used| {
                let stored = ArtifactRef::<Value>::deserialize(to_json(&stored.into())?);
                let stored =
                    stored.map_err(|why| mistake(format!("this is no artifact: {why}")))?;
                Ok(used.device.fetch(&stored)?)
            })
        })
        .register_fn(
            "wait_for",
            |it: DeviceObject, signal: &str, wanted: Dynamic, time: Dynamic| {
                it.call(|session, used| {
                    session.wait_for(used, signal, &to_json(&wanted)?, seconds(&time)?)
                })
            },
        );
    for (name, method) in QUERIES {
        engine.register_fn(name, move |it: DeviceObject, params: Map| {
            it.call(|_, used| {
                let params = match (method, to_json(&params.into())?) {
                    ("methods/save", draft) => json!({"method": draft}),
                    (_, params) => params,
                };
                Ok(used.device.query(method, params)?)
            })
        });
    }
}

fn register_effects(engine: &mut Engine) {
    for (name, call) in [
        (
            "invoke",
            DeviceObject::invoke as fn(&DeviceObject, &str, Map, Map) -> Answer,
        ),
        ("start", DeviceObject::start),
    ] {
        engine
            .register_fn(name, move |it, action: &str| {
                call(&it, action, Map::new(), Map::new())
            })
            .register_fn(name, move |it, action: &str, params| {
                call(&it, action, params, Map::new())
            })
            .register_fn(name, move |it, action: &str, params, options| {
                call(&it, action, params, options)
            });
    }
    engine
        .register_fn(
            "write",
            |it: DeviceObject, setting: &str, value: Dynamic| {
                it.call(|session, used| {
                    session.perform(used, Effect::Write(setting.into(), to_json(&value)?))
                })
            },
        )
        .register_fn("wait", |it: DeviceObject| {
            let none = || mistake("the script has no job to wait for here; `start` one".into());
            it.call(|session, used| session.wait(used)?.ok_or_else(none))
        })
        .register_fn("cancel", |it: DeviceObject| {
            it.call(|session, used| session.cancel(used).map(|()| Value::Null))
        })
        .register_fn("estop", |it: DeviceObject, reason: &str| {
            it.call(|session, used| {
                let supervision = &session.supervision;
                stopped(supervision, vec![supervision.lab.estop(&used.id, reason)?])
            })
        });
}

/// Ends the script with what each device said, so that a stop that failed is not missed.
fn stopped(supervision: &Supervision, answers: Vec<crate::lab::Stopped>) -> Result<Value, Failure> {
    if supervision.lab.is_plan() {
        return Err(Failure::new(
            Cause::Stopped,
            "its own stop would end the script",
        ));
    }
    for answer in answers.iter().filter(|it| !it.report.stopped) {
        let why = answer
            .report
            .stop_error
            .as_deref()
            .unwrap_or("it cannot tell");
        supervision.leaves(&answer.device, format!("it was not seen to stop: {why}"));
    }
    Err(Failure::new(
        Cause::Stopped,
        "its own stop ended the script",
    ))
}

fn invocation(action: &str, params: Map, options: Map) -> Result<Effect, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Options {
        method: Option<Value>,
        project: Option<String>,
        compound: Option<String>,
    }
    let options = Options::deserialize(to_json(&options.into())?);
    let options = options.map_err(|why| mistake(format!("in the options: {why}")))?;
    let selection = Selection {
        method: options.method.map(TryInto::try_into).transpose()?,
        project: options.project,
        compound: options.compound,
    };
    let params = match params.is_empty() {
        true => Value::Null,
        false => to_json(&params.into())?,
    };
    Ok(Effect::Invoke(action.into(), params, selection))
}

fn seconds(time: &Dynamic) -> Result<Duration, Failure> {
    let number = time.as_float().or(time.as_int().map(|whole| whole as f64));
    let time = number
        .ok()
        .and_then(|it| Duration::try_from_secs_f64(it).ok());
    time.ok_or_else(|| mistake("a time is a finite number of seconds, from 0".into()))
}

fn mistake(message: String) -> Failure {
    Error::new(ErrorKind::InvalidParams, message).into()
}
