//! The driver that serves a contract: each command as an action, and each read as a signal.

use serde_json::{Value, json};

use super::link::{Arguments, Transaction};
use super::results::{Answer, Content};
use super::{Argument, ArgumentMap, CommandSpec, Contract, McpLink, Output, Route, ToolSpec};
use crate::codec::json::excerpt;
use crate::driver::{ActionSpec, Bindings, Driver, Job, Observation, Room, SignalSpec};
use crate::link::{Fault, Reader, Stopper};
use crate::record::{ArtifactRef, Error, ErrorKind, ImageRef};
use crate::request::Control;
use crate::shape::{Json, Kind, Schema, Shape, is_among};

/// Serves a [`Contract`] over an injected [`Peer`](super::Peer), through the stock gate.
///
/// It has no other constructor: a device that is started without a peer, or with an address, is
/// refused before anything is spawned or connected.
///
/// [`controlled`](crate::controlled) has an example.
#[derive(Clone, Debug)]
pub struct McpClientDriver {
    contract: Contract,
}

/// Where a command's result goes.
enum Destination<'job> {
    Inline,
    Json(Room<'job, ArtifactRef<Json>>),
    Png(Room<'job, ImageRef>),
}

impl McpClientDriver {
    /// The driver of `contract`.
    pub fn new(contract: Contract) -> Self {
        Self { contract }
    }

    fn action(&self, command: &CommandSpec, tool: &ToolSpec) -> ActionSpec {
        let returns = match &tool.output {
            Output::Text { .. } => String::shape().max_len(tool.max_bytes),
            Output::Png { .. } => ImageRef::shape(),
            Output::Json { artifact: true, .. } => ArtifactRef::<Json>::shape(),
            Output::Json { schema, .. } => (**schema).clone(),
        };
        let mut action = ActionSpec::new(&command.name, parameters(&command.input), returns);
        (action.long, action.cancellable) = (command.long, command.cancellable);
        (action.guard.approval, action.guard.risk) = (command.approval, command.risk);
        action.notes = command.notes.clone();
        let id = format!("x-cap.{}.{}.v1", self.contract.owner, command.name);
        action.metadata.insert("x-cap".into(), id.into());
        action
    }

    fn run(
        &self,
        command: &CommandSpec,
        mut control: Control<McpLink>,
        job: &Job,
        params: Value,
    ) -> Result<Value, Fault> {
        let tool = self.contract.declared(&command.tool).map_err(Fault::new)?;
        let destination = match tool.output {
            Output::Png { max_pixels } => {
                Destination::Png(job.room_for_png(tool.max_bytes, max_pixels)?)
            }
            Output::Json { artifact: true, .. } => {
                Destination::Json(job.room_for_json(tool.max_bytes)?)
            }
            Output::Json { .. } | Output::Text { .. } => Destination::Inline,
        };
        let given = match params {
            Value::Object(given) => given,
            _ => Arguments::new(),
        };

        let transaction = Transaction::ordinary(&self.contract, &control)?;
        let arguments = match &command.route {
            Route::Unchanged => given,
            Route::Mapped(map) => apply(map, given),
            Route::Selected(selection) => {
                let prepare = transaction.tool(&selection.prepare.tool)?;
                (control, _) = cause(&transaction, control, prepare, &selection.prepare.arguments)?;
                let selector = transaction.read(&control, &selection.observe);
                let selector = selector.map_err(|fault| transaction.distrust(fault.to_string()))?;
                let map = selector.as_str().and_then(|word| selection.maps.get(word));
                let map = map.ok_or_else(|| {
                    let (path, read) = (&selection.observe.path, excerpt(&selector.to_string()));
                    transaction.distrust(format!("`{path}` reads {read}, which selects no map"))
                })?;
                apply(map, given)
            }
        };
        check_prerequisite(&transaction, &control, tool, &arguments)?;
        let answer = match tool.effectful {
            true => cause(&transaction, control, tool, &arguments)?.1,
            false => transaction.repeatable(&control, tool, &arguments)?,
        };
        job.checkpoint()?;
        transaction.check_live()?;
        let is_staged = !matches!(destination, Destination::Inline);
        let result = self.deliver(tool, answer, destination)?;
        if is_staged {
            // The runtime hears of a loss from another thread, which may not have run yet.
            transaction.check_live()?;
        }
        Ok(result)
    }

    fn deliver(
        &self,
        tool: &ToolSpec,
        answer: Answer,
        destination: Destination<'_>,
    ) -> Result<Value, Fault> {
        let origin = || {
            [
                ("tool", tool.name.clone()),
                ("request_id", answer.request.to_string()),
                ("source_sha256", self.contract.source.sha256.clone()),
                ("coverage", "complete_returned_result".into()),
            ]
        };
        Ok(match (answer.content, destination) {
            (Content::Png(png), Destination::Png(room)) => {
                json!(label(room, origin()).publish_checked(png)?)
            }
            (Content::Json(_, text), Destination::Json(room)) => {
                // As it came: written anew, it could outgrow the bound that it met.
                json!(label(room, origin()).publish_checked(text.into())?)
            }
            (Content::Json(value, _), _) => value,
            (Content::Text(text), _) => text.into(),
            (Content::Png(_), _) => return Err(Fault::new("an image cannot be given inline")),
        })
    }
}

impl Driver for McpClientDriver {
    type Link = McpLink;
    const OMITS_NONE: bool = true;

    fn bindings(&self) -> Bindings<Self> {
        let contract = &self.contract;
        let mut bindings = Bindings::new(&contract.class);
        for command in contract.commands.iter().cloned() {
            let tool = contract.declared(&command.tool).expect("it was compiled");
            bindings.action(
                self.action(&command, tool),
                move |it: &Self, control, job, params| {
                    // A cancel shows as whatever it broke off, until a checkpoint names it.
                    (it.run(&command, control, job, params))
                        .or_else(|fault| job.checkpoint().and(Err(fault)))
                },
            );
        }
        for (name, reading) in contract.reads.clone() {
            let shape = contract.reading_shape(&reading).expect("it was compiled");
            bindings.signal(
                SignalSpec::new(name, shape.clone()),
                move |it: &Self, link| {
                    Transaction::ordinary(&it.contract, link)?.read(link, &reading)
                },
            );
        }
        if let Some(safety) = contract.safety.clone() {
            let (command, observe, equals) = (safety.command, safety.observe, safety.equals);
            let stop = move |it: &Self, link: &Stopper<McpLink>| {
                let transaction = Transaction::protective(&it.contract, link)?;
                let tool = transaction.tool(&command.tool)?;
                transaction
                    .repeatable(link, tool, &command.arguments)
                    .map(drop)
            };
            let stopped = Observation::by(move |it: &Self, link| {
                let read = Transaction::protective(&it.contract, link)?.read(link, &observe)?;
                Ok(is_same(&read, &equals))
            });
            let budget = std::time::Duration::from_millis(contract.stop_timeout_ms);
            bindings.estop(stop, stopped.within(budget));
        }
        bindings
    }
}

/// `Unissued`, then `Pending`, then `Retired` with the `Control` or `Fenced` without it.
fn cause(
    transaction: &Transaction<'_>,
    control: Control<McpLink>,
    tool: &ToolSpec,
    arguments: &Arguments,
) -> Result<(Control<McpLink>, Answer), Error> {
    let unissued = transaction.effect(control, tool, arguments);
    let pending = unissued.issue().map_err(|unsent| unsent.error)?;
    let retired = pending.settle().map_err(|fenced| fenced.cause().clone())?;
    retired.finish().map_err(|refused| refused.error().clone())
}

fn check_prerequisite(
    transaction: &Transaction<'_>,
    link: &Reader<McpLink>,
    tool: &ToolSpec,
    arguments: &Arguments,
) -> Result<(), Fault> {
    let required = tool.prerequisite.as_ref();
    let Some(required) =
        required.filter(|it| is_same(tool.argument(arguments, &it.argument), &it.when))
    else {
        return Ok(());
    };
    let read = transaction.read(link, &required.observe)?;
    if is_same(&read, &required.equals) {
        return Ok(());
    }
    let message = format!(
        "`{}` with `{}` {} needs `{}` to read {}, and it reads {}; bring that about first",
        tool.name,
        required.argument,
        required.when,
        required.observe.path,
        required.equals,
        excerpt(&read.to_string()),
    );
    Err((Error::new(ErrorKind::Failed, message).with("reason", "precondition_unmet")).into())
}

fn apply(map: &ArgumentMap, mut given: Arguments) -> Arguments {
    let argument = |(name, from): (&String, &Argument)| match from {
        Argument::Const(value) => Some((name.clone(), value.clone())),
        Argument::Input(parameter) => Some((name.clone(), given.remove(parameter)?)),
    };
    map.iter().filter_map(argument).collect()
}

/// The tool applies its own defaults, so the gate fills none in. Null would pass every limit, so
/// it is refused: a parameter that may be null may be left out instead.
fn parameters(input: &Shape) -> Shape {
    let mut shape = input.clone();
    match &mut shape.kind {
        Kind::Object(fields) if fields.is_empty() => return <()>::shape(),
        Kind::Object(fields) => {
            for field in fields {
                field.required &= !std::mem::take(&mut field.shape.nullable);
                field.shape.default.take_if(|it| it.is_null());
                field.shape.default_is_implied = true;
            }
        }
        _ => {}
    }
    shape
}

fn label<'job, R>(room: Room<'job, R>, keys: [(&str, String); 4]) -> Room<'job, R> {
    (keys.into_iter()).fold(room, |room, (key, value)| room.with(key, value))
}

fn is_same(value: &Value, literal: &Value) -> bool {
    is_among(value, std::slice::from_ref(literal))
}
