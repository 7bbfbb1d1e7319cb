//! Devices that issue no command ids and do not observe their stops, such as Python's.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::{Value, json};

use super::effect::{Request, judge, unknown};
use super::wire::{Wire, decode, take};
use crate::client::{Fate, Trail};
use crate::record::{Digest, Error, ErrorKind, JobRecord, JobState, Obstacles, Operation};
use crate::record::{Outcome, Preview, Provenance, StopReport};
use crate::runtime::{Consent, Order};

const UNOBSERVED: &str = "this device does not observe its stops; a person must check it";

/// Their `stopped: true` says only that the stop was taken.
pub(super) fn demote(report: &mut StopReport) {
    report.acknowledged = std::mem::take(&mut report.stopped);
    report.proof = None;
    report.stop_error.get_or_insert_with(|| UNOBSERVED.into());
}

pub(super) fn cannot_observe() -> Error {
    Error::new(ErrorKind::NotSupported, UNOBSERVED)
}

pub(super) fn preview(wire: &Wire, device: &Arc<str>, order: &Order) -> Result<Preview, Error> {
    let mut result = match order.operation {
        // They ignore `dryRun` on these, and would do it.
        Operation::Reset | Operation::Resume => json!({}),
        operation => wire.call(operation.method(), &Request::dry(order, false))?,
    };
    let job: Option<JobRecord> = decode(take(&mut result, "job"))?;
    let JobRecord {
        method, project, ..
    } = job.unwrap_or_default();
    let input = match &method {
        Some(method) => resolve(wire, method)?,
        None => order.input.clone(),
    };
    let capability = Arc::from(&*order.name);
    Ok(Preview {
        device: device.clone(),
        operation: order.operation,
        digest: Digest::new(order.operation, &capability, &input, &json!(method)),
        capability,
        input,
        // They bind no approval, so it names the version that was shown, for `issue` to ask for.
        approval_id: method.as_ref().map(|it| it.version.to_string().into()),
        method,
        project,
        method_hint: decode(take(&mut result, "methodHint"))?,
        obstacles: decode::<Obstacles>(result)?,
    })
}

/// A method's parameters under its overrides, which their dry run does not show.
fn resolve(wire: &Wire, method: &Provenance) -> Result<Value, Error> {
    let which = json!({"name": method.name, "project": method.project, "version": method.version});
    let mut params = take(&mut wire.call("methods/get", &which)?, "params");
    if let (Value::Object(params), Some(overrides)) = (&mut params, &method.overrides) {
        params.extend(overrides.clone());
    }
    Ok(params)
}

/// Sends the effect once. An error proves that nothing happened.
pub(super) fn issue(wire: &Wire, order: &Order) -> Result<Trail, Error> {
    let reply = wire.call(order.operation.method(), &Request::real(&pin(order), None));
    let mut trail = super::effect::begin_trail(&reply);
    let done = |value| Fate::Told(Outcome::Done, Ok(value));
    match (reply, order.operation) {
        (Err(failure), _) => trail.fate = judge(failure)?,
        (Ok(result), Operation::Invoke) => learn(&mut trail, result),
        (Ok(mut result), Operation::Write) => trail.fate = done(take(&mut result, "value")),
        (Ok(mut result), _) => trail.fate = done(take(&mut result, "verified")),
    }
    Ok(trail)
}

/// The order for the version of its method that was approved.
fn pin(order: &Order) -> Cow<'_, Order> {
    let Consent::Proposed(version) = &order.consent else {
        return Cow::Borrowed(order);
    };
    let mut order = order.clone();
    if let (Some(selection), Ok(version)) = (&mut order.selection, version.parse()) {
        selection.method = selection.method.take().map(|it| it.version(version));
    }
    order.consent = Consent::Given;
    Cow::Owned(order)
}

/// Takes in a result that holds the job.
pub(super) fn learn(trail: &mut Trail, mut result: Value) {
    let job = match decode::<JobRecord>(take(&mut result, "job")) {
        Ok(job) => job,
        Err(unreadable) => return trail.fate = unknown(unreadable),
    };
    trail.fate = match job.state {
        JobState::Queued | JobState::Running | JobState::WaitingOperator => Fate::Running,
        JobState::Done => Fate::Told(Outcome::Done, Ok(job.result)),
        JobState::Cancelled => {
            let error = Error::new(
                ErrorKind::Failed,
                "the device says that the job was cancelled",
            );
            Fate::Told(Outcome::Cancelled, Err(error))
        }
        JobState::Failed | JobState::DryRun => {
            let why = job
                .error
                .as_deref()
                .unwrap_or("the device does not say why");
            let message = format!("the job failed, perhaps after an effect: {why}");
            unknown(Error::new(ErrorKind::DeviceFault, message))
        }
    };
    trail.job = Some(job.id);
}
