//! An effect as it goes on the wire, and what a reply proves about it.

use serde::Serialize;
use serde_json::Value;

use super::wire::{Failure, decode, take};
use crate::client::{Fate, Trail};
use crate::methods::Selection;
use crate::record::{CommandId, Error, ErrorKind, Operation, Outcome, Preview, Receipt};
use crate::runtime::{Consent, Order, Standing};

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<&'a Value>,
    #[serde(flatten)]
    selection: Option<&'a Selection>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    approved: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    command_id: Option<CommandId>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    propose: bool,
}

impl<'a> Request<'a> {
    pub(super) fn real(order: &'a Order, command_id: Option<CommandId>) -> Self {
        let mut request = Self {
            approved: order.consent != Consent::None,
            command_id,
            ..Self::default()
        };
        if let Consent::Proposed(id) = &order.consent {
            request.approval_id = Some(id);
        }
        let (name, input) = (Some(&*order.name), Some(&order.input));
        match order.operation {
            Operation::Write => (request.name, request.value) = (name, input),
            Operation::Invoke => {
                (request.name, request.params) = (name, input.filter(|it| !it.is_null()));
                request.selection = order.selection.as_deref();
            }
            Operation::Resume => request.id = name,
            Operation::Reset => {}
        }
        request
    }

    pub(super) fn dry(order: &'a Order, propose: bool) -> Self {
        Self {
            dry_run: true,
            propose,
            ..Self::real(order, None)
        }
    }
}

/// An error if the failure proves that nothing happened, and else an unknown fate.
pub(super) fn judge(failure: Failure) -> Result<Fate, Error> {
    match failure {
        Failure::NotSent(error) => Err(error),
        Failure::Answered(error) if is_refusal(&error) => Err(error),
        Failure::Answered(error) | Failure::Lost(error) => Ok(unknown(error)),
    }
}

pub(super) fn unknown(cause: Error) -> Fate {
    Fate::Unknown(cause.with("outcome", "unknown"))
}

/// Only a gate's own errors are refusals. Any other may have come after the effect.
fn is_refusal(error: &Error) -> bool {
    let data = error.data();
    match error.kind() {
        _ if data.contains_key("outcome") => false,
        _ if data.get("reason").is_some_and(|it| it == "command_reused") => false,
        ErrorKind::Failed | ErrorKind::Internal => false,
        // The device was latched already, or would not be reset.
        ErrorKind::DeviceFault => data.contains_key("reason") || data.contains_key("detail"),
        _ => true,
    }
}

/// The id that a reply offers for the next effect.
pub(super) fn next_command(reply: &Result<Value, Failure>) -> Option<CommandId> {
    let id = match reply {
        Ok(result) => result.get("nextCommandId"),
        Err(Failure::Answered(error)) => error.data().get("nextCommandId"),
        Err(_) => None,
    };
    id?.as_str()?.parse().ok()
}

/// What the reply of any device says beside the outcome.
pub(super) fn begin_trail(reply: &Result<Value, Failure>) -> Trail {
    let hint = reply.as_ref().ok().and_then(|it| it["methodHint"].as_str());
    Trail {
        method_hint: hint.map(str::to_owned),
        ..Trail::default()
    }
}

/// Reads the reply of a device that issues ids. An error proves that nothing happened.
pub(super) fn read_reply(
    command: CommandId,
    reply: Result<Value, Failure>,
) -> Result<Trail, Error> {
    let mut trail = Trail {
        command: Some(command),
        ..begin_trail(&reply)
    };
    let standing = match reply {
        Ok(mut result) => match take(&mut result, "receipt") {
            Value::Null => decode(take(&mut result, "job")).map(|job| Standing::Running(Some(job))),
            receipt => finished(command, receipt),
        },
        Err(Failure::Answered(error)) if error.data().contains_key("receipt") => {
            finished(command, error.data()["receipt"].clone())
        }
        Err(failure) => {
            trail.fate = judge(failure)?;
            return Ok(trail);
        }
    };
    match standing {
        Ok(standing) => trail.learn(standing),
        Err(unreadable) => trail.fate = unknown(unreadable),
    }
    if let Fate::Receipt(receipt) = &trail.fate
        && let (Outcome::Refused, Some(error)) = (receipt.outcome, &receipt.error)
    {
        return Err(error.clone());
    }
    Ok(trail)
}

/// Reads the result of a dry run. Its input may be large, so that is moved and not decoded.
pub(super) fn read_preview(mut result: Value) -> Result<Preview, Error> {
    let input = take(&mut result, "input");
    decode(result).map(|preview| Preview { input, ..preview })
}

/// Reads the result of `commands/reconcile`.
pub(super) fn read_standing(command: CommandId, mut result: Value) -> Result<Standing, Error> {
    match take(&mut result, "outcome").as_str() {
        Some("not_run") => Ok(Standing::NotRun),
        Some("running") => decode(take(&mut result, "job")).map(Standing::Running),
        Some("finished") => finished(command, take(&mut result, "receipt")),
        _ => Ok(Standing::Unknown),
    }
}

fn finished(command: CommandId, receipt: Value) -> Result<Standing, Error> {
    let receipt: Receipt = decode(receipt)?;
    if receipt.command_id != command {
        let message = "the device answered with the receipt of another command";
        return Err(Error::new(ErrorKind::Failed, message));
    }
    Ok(Standing::Finished(receipt.into()))
}
