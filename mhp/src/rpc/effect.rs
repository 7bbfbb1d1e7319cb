//! The four methods that cause effects, from their parameters to their replies.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::methods::Selection;
use crate::record::{self, CommandId, Error, ErrorKind, JobRecord, JobState};
use crate::record::{Operation, Preview, Receipt};
use crate::runtime::{
    Answer, Consent, Loose, Order, Origin, Pace, Params, Runtime, Session, Standing,
};
use crate::sync::Instant;

/// How long the reply waits for a short action, which saves its caller from polling.
const SHORT_ACTION: Duration = Duration::from_millis(10);

#[derive(Serialize)]
pub(super) struct Reply {
    #[serde(flatten)]
    body: Body,
    #[serde(flatten)]
    trailer: Trailer,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body {
    Written {
        ok: bool,
        name: Arc<str>,
        value: Value,
    },
    Job {
        job: Arc<JobRecord>,
    },
    Reset {
        state: &'static str,
        verified: Value,
    },
}

/// What stands beside a result, or in an error's data.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Trailer {
    #[serde(skip_serializing_if = "Option::is_none")]
    method_hint: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replayed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_command_id: Option<CommandId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<Arc<Receipt>>,
}

/// A request that has been through the gate, and whose reply is yet to be made.
pub(super) struct Submitted {
    answer: Result<Answer, Error>,
    has_id: bool,
    /// When a short action began.
    since: Option<Instant>,
}

pub(super) enum Begun {
    Dry(Value),
    Real(Submitted, Option<Loose>),
}

pub(super) fn begin(
    runtime: &Runtime,
    mut origin: Origin<'_>,
    operation: Operation,
    mut params: Params,
    pace: Pace,
) -> Result<Begun, Error> {
    let order = read_order(operation, &mut params)?;
    let propose = params.optional("propose")? == Some(true);
    if params.optional("dryRun")? == Some(true) || propose {
        let preview = runtime.preview(&origin, &order, propose)?;
        return Ok(Begun::Dry(dry_reply(preview, &origin)));
    }
    // An id that the device cannot have issued is as absent as one that it has forgotten.
    let command: Option<String> = params.optional("commandId")?;
    let command = command.map(|id| id.parse().map_err(|_| Standing::forgotten()));
    origin.command = command.transpose()?;
    let mut answer = runtime.submit(&origin, &order, pace);
    let loose = answer.as_mut().ok().and_then(|answer| answer.loose.take());
    let is_running = (answer.as_ref()).is_ok_and(|it| matches!(it.standing, Standing::Running(_)));
    let submitted = Submitted {
        answer,
        has_id: origin.command.is_some(),
        since: (is_running && !runtime.is_long(&order.name)).then(Instant::now),
    };
    Ok(Begun::Real(submitted, loose))
}

impl Submitted {
    /// How much longer the reply waits for a short action.
    pub(super) fn patience(&self) -> Option<Duration> {
        self.since
            .map(|since| SHORT_ACTION.saturating_sub(since.elapsed()))
    }

    pub(super) fn reply(self, runtime: &Runtime, session: &Session) -> Result<Reply, Error> {
        let (patience, mut trailer) = (self.patience(), Trailer::default());
        let body = self.answer.and_then(|answer| {
            let standing = match patience {
                Some(_) => runtime.reconcile(session, answer.command, patience),
                None => answer.standing,
            };
            (trailer.replayed, trailer.method_hint) = (answer.replayed, answer.method_hint);
            if let (Standing::Finished(receipt), true) = (&standing, self.has_id) {
                trailer.receipt = Some(receipt.clone());
            }
            body(standing)
        });
        trailer.next_command_id = self.has_id.then(|| runtime.open_command(session));
        match body {
            Ok(body) => Ok(Reply { body, trailer }),
            Err(error) => {
                let Params(data) = json!(trailer).into();
                Err((data.into_iter()).fold(error, |error, (key, value)| error.with(&key, value)))
            }
        }
    }
}

fn read_order(operation: Operation, params: &mut Params) -> Result<Order, Error> {
    macro_rules! keys {
        ($($own:literal),*) => {
            &[$($own,)* "approved", "dryRun", "commandId", "approvalId", "propose"]
        };
    }
    let mut order = Order::new(operation, "", Value::Null);
    match operation {
        Operation::Write => {
            params.expect(keys!["name", "value"])?;
            order.name = params.required::<String>("name")?.into();
            order.input = params
                .0
                .remove("value")
                .ok_or_else(|| Error::new(ErrorKind::InvalidValue, "a write needs a `value`"))?;
        }
        Operation::Invoke => {
            params.expect(keys!["name", "params", "method", "project", "compound"])?;
            params.refuse(&["overrides", "version"], "put it inside `method`")?;
            params.refuse(&["parameters", "arguments", "args"], "call it `params`")?;
            order.name = params.required::<String>("name")?.into();
            order.input = params.0.remove("params").unwrap_or_default();
            let method = params.0.remove("method").filter(|it| !it.is_null());
            let selection = Selection {
                method: method.map(TryInto::try_into).transpose()?,
                project: params.optional("project")?,
                compound: params.optional("compound")?,
            };
            order.selection = (selection != Selection::default()).then(|| Box::new(selection));
        }
        Operation::Resume => {
            params.expect(keys!["id"])?;
            order.name = params.required::<String>("id")?.into();
        }
        Operation::Reset => params.expect(keys![])?,
    }
    order.consent = match (params.optional("approved")?, params.optional("approvalId")?) {
        (Some(true), Some(id)) => Consent::Proposed(id),
        (Some(true), None) => Consent::Given,
        _ => Consent::None,
    };
    Ok(order)
}

/// An action that became a job answers with it, however it has ended since.
fn body(standing: Standing) -> Result<Body, Error> {
    let receipt = match standing {
        Standing::Running(Some(job)) => return Ok(Body::Job { job: job.into() }),
        Standing::Finished(receipt) => receipt,
        _ => return Err(Standing::forgotten()),
    };
    let value = receipt.value.clone();
    match (
        receipt.job.clone(),
        receipt.error.clone(),
        receipt.operation,
    ) {
        (Some(job), ..) => Ok(Body::Job { job }),
        (None, Some(error), _) => Err(error),
        (None, None, Operation::Reset) => Ok(Body::Reset {
            state: "idle",
            verified: value,
        }),
        (None, None, _) => Ok(Body::Written {
            ok: true,
            name: receipt.capability.clone(),
            value,
        }),
    }
}

/// The preview, with the keys that Python's client knows beside it.
fn dry_reply(mut preview: Preview, origin: &Origin<'_>) -> Value {
    // It may be large, and `json!` would copy it.
    let input = preview.input.take();
    let mut reply = json!(preview);
    (reply["ok"], reply["dryRun"]) = (true.into(), true.into());
    match preview.operation {
        Operation::Write => reply["wouldWrite"] = json!({&*preview.capability: input}),
        Operation::Invoke => {
            reply["job"] = json!(JobRecord {
                id: "job_00000000".into(),
                action: preview.capability,
                state: JobState::DryRun,
                owner: Some(origin.session.clone()),
                method: preview.method,
                project: preview.project,
                started: record::now(),
                ..JobRecord::default()
            });
        }
        Operation::Resume | Operation::Reset => {}
    }
    reply["input"] = input;
    reply
}
