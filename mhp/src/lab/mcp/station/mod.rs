//! The one way from a tool to an effect on a device.
//!
//! A station holds the device's `Control` between calls while a job of the model's runs. So the
//! lease is kept, and the next call can still make a `during_job` request.

mod fence;
mod follow;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::bench::Bench;
use super::call::{Caller, nobody_to_ask};
use crate::client::{AnyRules, Asked, Device, Named, Untyped};
use crate::methods::MethodRef;
use crate::record::{Error, ErrorKind, Operation, Preview};
use crate::request::{Cleared, Control, Gives, NotIssued};
use crate::sync::{Condvar, Mutex, MutexGuard};
use follow::Flight;
pub(super) use follow::Followed;

/// How long a call waits for another that is being confirmed or sent.
const TURN_PATIENCE: Duration = Duration::from_secs(10);

type Request = Named<Control<Untyped>>;
type Refused = NotIssued<Control<Untyped>, Asked<Untyped, Gives<Value>, AnyRules>, Cleared>;

/// A request as a model gave it.
pub(super) struct Effect {
    pub(super) operation: Operation,
    pub(super) name: String,
    pub(super) input: Value,
    pub(super) method: Option<MethodRef>,
    pub(super) project: Option<String>,
    pub(super) compound: Option<String>,
}

pub(super) struct Station {
    id: String,
    turn: Mutex<()>,
    hold: Mutex<Hold>,
    landed: Condvar,
}

#[derive(Default)]
struct Hold {
    control: Option<Control<Untyped>>,
    /// The job, if it has one, of each request that is being followed.
    flights: Vec<Option<Arc<str>>>,
    /// The latest request whose outcome was unknown.
    unknown: Option<String>,
}

impl Effect {
    pub(super) fn new(operation: Operation, name: impl Into<String>, input: Value) -> Self {
        Self {
            operation,
            name: name.into(),
            input,
            method: None,
            project: None,
            compound: None,
        }
    }

    fn request(self, control: Control<Untyped>) -> Request {
        let mut request = control.request(self.operation, &self.name, self.input);
        if let Some(method) = self.method {
            request = request.method(method);
        }
        if let Some(project) = self.project {
            request = request.project(project);
        }
        match self.compound {
            Some(compound) => request.compound(compound),
            None => request,
        }
    }

    /// A plan's handle has a `Control` of its own, so this works whoever holds the real one.
    pub(super) fn dry_run(self, bench: &Bench, device: &str) -> Result<Preview, Error> {
        self.request(bench.lab.plan().device(device)?.control()?)
            .dry_run()
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:.100}", self.operation.as_str(), self.name)
    }
}

impl Station {
    pub(super) fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            turn: Mutex::default(),
            hold: Mutex::default(),
            landed: Condvar::new(),
        }
    }

    /// Sends the effect at most once. An error proves that nothing happened.
    pub(super) fn issue(
        self: &Arc<Self>,
        bench: &Arc<Bench>,
        caller: &Caller,
        effect: Effect,
    ) -> Result<Followed, Error> {
        let _turn = self.take_turn()?;
        let device = bench.lab.device(&self.id)?;
        bench.check_all_told()?;
        self.check_fence(&device)?;
        let (operation, deed) = (effect.operation, format!("{effect} on {}", self.id));
        let request = effect.request(self.control(&device)?);
        let issued = clear(bench, caller, operation, request).and_then(send);
        let issued = issued.map_err(|NotIssued { request, error }| {
            self.put_back(request.abandon());
            match error.kind() {
                ErrorKind::ApprovalRequired if !caller.can_ask() => nobody_to_ask(&deed),
                _ => error,
            }
        })?;
        bench.owe_word(caller, deed.clone());
        Ok(self.follow(bench, caller.delivery.clone(), device, deed, issued))
    }

    fn take_turn(&self) -> Result<MutexGuard<'_, ()>, Error> {
        self.turn.try_lock_for(TURN_PATIENCE).ok_or_else(|| {
            let message = format!(
                "another request to {} is being sent, or waits for a person; wait for its result",
                self.id
            );
            Error::new(ErrorKind::DeviceBusy, message)
        })
    }

    fn control(&self, device: &Device<Untyped>) -> Result<Control<Untyped>, Error> {
        let mut hold = self.hold.lock();
        let control = hold.control.take().map_or_else(|| device.control(), Ok);
        control.map_err(|why| {
            let message = format!(
                "a script is using {}; wait for it, or stop the device",
                self.id
            );
            Error::new(why.kind(), message)
        })
    }

    /// Keeps the `Control` if a job needs its lease, and else lets it go.
    fn put_back(&self, control: Control<Untyped>) {
        let mut hold = self.hold.lock();
        hold.control = (!hold.flights.is_empty()).then_some(control);
    }
}

/// The gate misses an approval before it looks at the values. Where nobody was asked because those
/// are wrong, that is what the model needs to hear.
fn send(request: Request) -> Result<Flight<Control<Untyped>>, Refused> {
    request.issue().map_err(|NotIssued { request, error }| {
        let is_unapproved = error.kind() == ErrorKind::ApprovalRequired;
        let flaw = is_unapproved.then(|| request.dry_run().err()).flatten();
        let error = flaw.unwrap_or(error);
        NotIssued { request, error }
    })
}

/// Has a person confirm the request if it needs that. Any other refusal is left to the real gate,
/// where it is logged.
fn clear(
    bench: &Bench,
    caller: &Caller,
    operation: Operation,
    mut request: Request,
) -> Result<Request, Refused> {
    let preview = caller.can_ask().then(|| request.dry_run().ok()).flatten();
    let obstacles = preview.map(|it| it.obstacles).unwrap_or_default();
    // Whoever stopped a device had a reason, so a model never lifts a latch alone.
    let is_reset = operation == Operation::Reset;
    if is_reset || obstacles.needs_approval {
        let held = (obstacles.lease_held_by).map(|by| format!("{by} holds the lease"));
        if let Some(why) = obstacles.busy_now.or(held).filter(|_| !is_reset) {
            let message = format!("nobody was asked to confirm, since {why}; try again later");
            let error = Error::new(ErrorKind::DeviceBusy, message);
            return Err(NotIssued { request, error });
        }
        let mut answer = Ok(());
        let approved = request.approve(|preview| {
            answer = bench.confirm_request(caller, preview);
            answer.is_ok()
        });
        request = approved.map_err(|NotIssued { request, error }| NotIssued {
            request,
            error: answer.err().unwrap_or(error),
        })?;
    }
    if caller.delivery.is_lost() {
        let error = Error::new(
            ErrorKind::Failed,
            "the call was cancelled before it was sent",
        );
        return Err(NotIssued { request, error });
    }
    Ok(request)
}
