//! A call between being read and being answered.

use std::time::Duration;

use serde_json::{Value, json};

use super::Call;
use super::effect::{self, Begun, Submitted};
use super::message::write_reply;
use crate::record::{Error, ErrorKind, Operation};
use crate::runtime::{Halt, Loose, Origin, Pace, Params, Runtime, Session, Stamp, Standing, Told};

/// Methods that change something, and have no dry run.
const NO_DRY_RUN: [&str; 7] = [
    "jobs/pause",
    "jobs/cancel",
    "methods/save",
    "methods/delete",
    "session/acquire",
    "session/renew",
    "session/release",
];

/// Methods that wait for neither the link nor the disk, and that a waiting caller relies on.
const QUICK: [&str; 7] = [
    "ping",
    "session/renew",
    "jobs/status",
    "jobs/list",
    "jobs/pause",
    "jobs/cancel",
    "commands/reconcile",
];

/// A call that has its place among the device's stops. If it is a stop, the device is latched.
#[must_use = "a stop is not sent until it is answered"]
pub(crate) struct Arrival {
    call: Call,
    stamp: Stamp,
    halt: Option<Halt>,
}

/// The reply to a short action that is under way.
pub(super) struct Owed {
    id: Option<Value>,
    pub(super) stamp: Stamp,
    submitted: Submitted,
}

impl Owed {
    /// Whether it has waited for long enough, and is to name the job as running.
    pub(super) fn is_due(&self) -> bool {
        self.submitted.patience().is_none_or(|left| left.is_zero())
    }

    pub(super) fn answer(self, runtime: &Runtime, session: &Session, out: &mut Vec<u8>) {
        write_reply(
            out,
            self.id.as_ref(),
            self.submitted.reply(runtime, session),
        );
    }
}

impl Arrival {
    /// It does not block.
    pub(crate) fn new(runtime: &Runtime, call: Call) -> Self {
        Self {
            halt: call.is_stop().then(|| runtime.engage_estop()),
            stamp: runtime.stamp(),
            call,
        }
    }

    pub(crate) fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Whether it may be answered ahead of calls that are stuck.
    pub(crate) fn is_quick(&self) -> bool {
        QUICK.contains(&self.call.method.as_str())
    }

    /// Whether a pause that passed it would be undone by it.
    pub(crate) fn is_resume(&self) -> bool {
        self.call.method == "jobs/resume"
    }

    pub(crate) fn is_pause(&self) -> bool {
        self.call.method == "jobs/pause"
    }

    /// Does what the call asks, and appends the reply if it wants one.
    pub(crate) fn answer(self, runtime: &Runtime, session: &Session, out: &mut Vec<u8>) {
        self.begin(runtime, session, Pace::Background, out);
    }

    /// The same, except that at [`Pace::Deferred`] a short action is given back to be run.
    pub(super) fn begin(
        self,
        runtime: &Runtime,
        session: &Session,
        pace: Pace,
        out: &mut Vec<u8>,
    ) -> Option<(Loose, Owed)> {
        let Call { id, method, params } = self.call;
        if let Some(halt) = self.halt {
            // Nothing that is wrong with its parameters may keep a stop from being made.
            let reason = params.ok().and_then(|mut it| it.optional("reason").ok()?);
            let mut reply = json!(runtime.estop(halt, session, reason));
            reply["state"] = "estop".into();
            write_reply(out, id.as_ref(), Ok(reply));
            return None;
        }
        let origin = Origin::new(session, self.stamp);
        let reply = match (params, Operation::of_method(&method)) {
            (Ok(params), Some(operation)) => {
                match effect::begin(runtime, origin, operation, params, pace) {
                    Ok(Begun::Real(submitted, loose)) => {
                        let stamp = self.stamp;
                        let owed = Owed {
                            id,
                            stamp,
                            submitted,
                        };
                        let Some(loose) = loose else {
                            owed.answer(runtime, session, out);
                            return None;
                        };
                        return Some((loose, owed));
                    }
                    Ok(Begun::Dry(reply)) => Ok(Told::Built(reply)),
                    Err(error) => Err(error),
                }
            }
            (params, _) => params.and_then(|params| query(runtime, session, &method, params)),
        };
        write_reply(out, id.as_ref(), reply);
        None
    }

    /// Turns the call away for want of room. A stop is never turned away.
    pub(crate) fn refuse(self, runtime: &Runtime, session: &Session, out: &mut Vec<u8>) {
        if self.halt.is_some() || self.is_quick() {
            return self.answer(runtime, session, out);
        }
        let message = "too many requests are waiting; wait for their replies before sending more";
        let mut error = Error::new(ErrorKind::DeviceBusy, message);
        // Its row is closed, so that no other copy can run after this one was refused.
        let command = (self.call.params.ok()).and_then(|mut it| it.optional("commandId").ok()?);
        if let Some(command) = command
            && !matches!(
                runtime.reconcile(session, command, Some(Duration::ZERO)),
                Standing::NotRun
            )
        {
            error = error.with("outcome", "unknown");
        }
        if command.is_some() {
            error = error.with("nextCommandId", runtime.open_command(session).to_string());
        }
        write_reply(out, self.call.id.as_ref(), Err::<(), _>(error));
    }
}

fn query<'a>(
    runtime: &'a Runtime,
    session: &Session,
    method: &str,
    mut params: Params,
) -> Result<Told<'a>, Error> {
    if NO_DRY_RUN.contains(&method) {
        params.expect(&["dryRun"])?;
        if params.optional("dryRun")? == Some(true) {
            let message = format!("{method} has no dry run; leave out `dryRun` to run it");
            return Err(Error::new(ErrorKind::InvalidParams, message));
        }
    }
    runtime.query(session, method, params)
}
