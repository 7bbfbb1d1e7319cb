//! The four methods that cause effects, from their parameters to their replies.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::methods::Selection;
use crate::record::{self, CommandId, Error, ErrorKind, JobRecord, JobState};
use crate::record::{Operation, Preview, Receipt};
use crate::runtime::{Answer, Consent, Order, Origin, Pace, Params, Runtime, Standing};

/// How long the reply waits for a short action, which saves its caller from polling.
const SHORT_ACTION: Duration = Duration::from_millis(10);

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Reply {
    Dry(Value),
    Real {
        #[serde(flatten)]
        body: Body,
        #[serde(flatten)]
        trailer: Trailer,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Body {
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
pub(super) struct Trailer {
    #[serde(skip_serializing_if = "Option::is_none")]
    method_hint: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replayed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_command_id: Option<CommandId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    receipt: Option<Arc<Receipt>>,
}

pub(super) fn answer(
    runtime: &Runtime,
    mut origin: Origin<'_>,
    operation: Operation,
    mut params: Params,
) -> Result<Reply, Error> {
    let order = read_order(operation, &mut params)?;
    let propose = params.optional("propose")? == Some(true);
    if params.optional("dryRun")? == Some(true) || propose {
        let preview = runtime.preview(&origin, &order, propose)?;
        return Ok(Reply::Dry(dry_reply(preview, &origin)));
    }
    // An id that the device cannot have issued is as absent as one that it has forgotten.
    let command: Option<String> = params.optional("commandId")?;
    let command = command.map(|id| id.parse().map_err(|_| Standing::forgotten()));
    origin.command = command.transpose()?;
    let mut trailer = Trailer::default();
    let body = runtime
        .submit(&origin, &order, Pace::Background)
        .and_then(|answer| {
            let Answer {
                command,
                mut standing,
                replayed,
                method_hint,
            } = answer;
            if matches!(standing, Standing::Running(_)) && !runtime.is_long(&order.name) {
                standing = runtime.reconcile(origin.session, command, Some(SHORT_ACTION));
            }
            (trailer.replayed, trailer.method_hint) = (replayed, method_hint);
            if let (Standing::Finished(receipt), Some(_)) = (&standing, origin.command) {
                trailer.receipt = Some(receipt.clone());
            }
            body(standing)
        });
    trailer.next_command_id = origin.command.map(|_| runtime.open_command(origin.session));
    match body {
        Ok(body) => Ok(Reply::Real { body, trailer }),
        Err(error) => {
            let Params(data) = json!(trailer).into();
            Err((data.into_iter()).fold(error, |error, (key, value)| error.with(&key, value)))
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
fn dry_reply(preview: Preview, origin: &Origin<'_>) -> Value {
    let mut reply = json!(preview);
    (reply["ok"], reply["dryRun"]) = (true.into(), true.into());
    match preview.operation {
        Operation::Write => reply["wouldWrite"] = json!({&*preview.capability: preview.input}),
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
    reply
}
