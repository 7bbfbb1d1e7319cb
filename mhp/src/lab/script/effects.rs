//! A script's effects. They go through the same states as any caller's.

use std::time::Duration;

use serde_json::Value;

use super::session::{Session, Used};
use super::supervision::TICK;
use super::{Cause, Failure};
use crate::client::{AnyRules, Issued, Named, Untyped};
use crate::methods::MethodRef;
use crate::record::{Error, ErrorKind};
use crate::request::{Control, Fenced, Gives, Pending, Progress, Retired, RunError};

/// How long a stopped script waits to hear what the stop made of an effect.
const VERDICT_PATIENCE: Duration = Duration::from_secs(1);

type Flight = Issued<Untyped, Gives<Value>, AnyRules>;

/// A script keeps a device's `Control` from its first effect to its end.
#[derive(Default)]
pub(super) enum Hold {
    #[default]
    Nothing,
    Free(Control<Untyped>),
    /// It was started, and has not been seen to end.
    Job(Pending<Control<Untyped>, Flight>),
    /// It has ended, and has not been waited for.
    Ended(Control<Untyped>, Result<Value, Failure>),
}

pub(super) enum Effect {
    Write(String, Value),
    Invoke(String, Value, Selection),
}

/// What is said of an action beside its parameters.
#[derive(Default)]
pub(super) struct Selection {
    pub(super) method: Option<MethodRef>,
    pub(super) project: Option<String>,
    pub(super) compound: Option<String>,
}

/// Whatever a request can take by value.
trait Holder: Sized {
    fn write(self, setting: &str, value: Value) -> Named<Self>;
    fn invoke(self, action: &str, params: Value) -> Named<Self>;
}

impl Holder for Control<Untyped> {
    fn write(self, setting: &str, value: Value) -> Named<Self> {
        self.write_named(setting, value)
    }

    fn invoke(self, action: &str, params: Value) -> Named<Self> {
        self.invoke_named(action, params)
    }
}

impl Holder for Pending<Control<Untyped>, Flight> {
    fn write(self, setting: &str, value: Value) -> Named<Self> {
        self.write_named(setting, value)
    }

    fn invoke(self, action: &str, params: Value) -> Named<Self> {
        self.invoke_named(action, params)
    }
}

impl Effect {
    fn prepare<H: Holder>(self, holder: H) -> Named<H> {
        let (mut request, selection) = match self {
            Self::Write(setting, value) => return holder.write(&setting, value),
            Self::Invoke(action, params, selection) => (holder.invoke(&action, params), selection),
        };
        if let Some(method) = selection.method {
            request = request.method(method);
        }
        if let Some(project) = selection.project {
            request = request.project(project);
        }
        if let Some(compound) = selection.compound {
            request = request.compound(compound);
        }
        request
    }
}

/// An outcome, with the holder unless the script has ended.
type Settled<H> = (Option<H>, Result<Value, Failure>);

impl Session {
    /// Causes an effect, beside the device's job if there is one, and waits for its end.
    pub(super) fn perform(&self, used: &Used, effect: Effect) -> Result<Value, Failure> {
        self.look()?;
        match self.take_hold(used)? {
            Held::Control(control, ended) => {
                self.complete(used, effect, control, |it| match ended {
                    Some(ended) => Hold::Ended(it, ended),
                    None => Hold::Free(it),
                })
            }
            Held::Job(job) => self.complete(used, effect, job, Hold::Job),
        }
    }

    /// Causes an effect, and leaves it to run as the device's job.
    pub(super) fn start(&self, used: &Used, effect: Effect) -> Result<(), Failure> {
        self.look()?;
        let (hold, started) = match self.take_hold(used)? {
            Held::Control(control, None) => match self.issue(effect.prepare(control)) {
                Ok(job) => (Hold::Job(job), Ok(())),
                Err((control, failure)) => (Hold::Free(control), Err(failure)),
            },
            Held::Control(control, Some(ended)) => (Hold::Ended(control, ended), Err(unwaited())),
            Held::Job(job) => (Hold::Job(job), Err(unwaited())),
        };
        used.hold.set(hold);
        started
    }

    /// The outcome of the device's job. None if it has none.
    pub(super) fn wait(&self, used: &Used) -> Result<Option<Value>, Failure> {
        while self.follow(used, TICK) {
            self.checkpoint()?;
        }
        self.supervision.check()?;
        let (hold, outcome) = match used.hold.take() {
            Hold::Ended(control, outcome) => (Hold::Free(control), Some(outcome)),
            other => (other, None),
        };
        used.hold.set(hold);
        outcome.transpose()
    }

    pub(super) fn wait_for_jobs(&self) -> Result<(), Failure> {
        self.look()?;
        (self.devices().iter()).try_for_each(|used| self.wait(used).map(drop))
    }

    pub(super) fn cancel(&self, used: &Used) -> Result<(), Failure> {
        let hold = used.hold.take();
        let asked = match &hold {
            Hold::Job(job) => job.cancel().map(drop),
            _ => Ok(()),
        };
        used.hold.set(hold);
        Ok(asked?)
    }

    /// Waits up to `patience` for the device's job, and says whether it still runs.
    pub(super) fn follow(&self, used: &Used, patience: Duration) -> bool {
        let hold = match used.hold.take() {
            Hold::Job(job) => match self.advance(used, job, patience) {
                Err(job) => Hold::Job(job),
                Ok((Some(control), outcome)) => Hold::Ended(control, outcome),
                Ok((None, _)) => Hold::Nothing,
            },
            other => other,
        };
        let is_running = matches!(hold, Hold::Job(_));
        used.hold.set(hold);
        is_running
    }

    /// Gives every `Control` back.
    pub(super) fn close(&self) {
        for used in self.devices() {
            if let Hold::Job(job) = used.hold.take() {
                self.let_go(&used, job);
            }
        }
    }

    fn take_hold(&self, used: &Used) -> Result<Held, Failure> {
        Ok(match used.hold.take() {
            Hold::Nothing => Held::Control(used.device.control().map_err(unavailable)?, None),
            Hold::Free(control) => Held::Control(control, None),
            Hold::Ended(control, ended) => Held::Control(control, Some(ended)),
            Hold::Job(job) => Held::Job(job),
        })
    }

    fn complete<H: Holder>(
        &self,
        used: &Used,
        effect: Effect,
        holder: H,
        keep: impl FnOnce(H) -> Hold,
    ) -> Result<Value, Failure> {
        let (holder, outcome) = match self.issue(effect.prepare(holder)) {
            Ok(pending) => self.settle(used, pending),
            Err((holder, failure)) => (Some(holder), Err(failure)),
        };
        used.hold.set(holder.map(keep).unwrap_or_default());
        outcome
    }

    fn issue<H>(&self, request: Named<H>) -> Result<Pending<H, Flight>, (H, Failure)> {
        let issued = match request.issue() {
            // Provably nothing happened, so it may be issued again.
            Err(refused) if refused.error.kind() == ErrorKind::ApprovalRequired => {
                let approved = refused.request.approve(|shown| self.ask(shown));
                approved.and_then(|request| request.issue())
            }
            issued => issued,
        };
        issued.map_err(|refused| (refused.request.abandon(), refused.error.into()))
    }

    fn settle<H>(&self, used: &Used, mut pending: Pending<H, Flight>) -> Settled<H> {
        loop {
            pending = match self.advance(used, pending, TICK) {
                Ok(settled) => return settled,
                Err(pending) => pending,
            };
            if let Err(failure) = self.checkpoint() {
                return (self.let_go(used, pending), Err(failure));
            }
        }
    }

    /// Gives the request back while it is under way.
    fn advance<H>(
        &self,
        used: &Used,
        pending: Pending<H, Flight>,
        patience: Duration,
    ) -> Result<Settled<H>, Pending<H, Flight>> {
        let progress = match pending.poll(patience) {
            // Only the reply may have been lost. Asking sends no effect.
            Progress::Fenced(fenced) => fenced.reconcile(),
            progress => progress,
        };
        match progress {
            Progress::Pending(pending) => Err(pending),
            Progress::Retired(retired) => Ok(self.retire(used, retired)),
            Progress::Fenced(fenced) => Ok((None, Err(self.fence(used, fenced)))),
        }
    }

    fn retire<H>(&self, used: &Used, retired: Retired<H, Flight>) -> Settled<H> {
        match retired.finish() {
            Ok((holder, result)) => (Some(holder), Ok(result)),
            Err(RunError::Refused { control, error } | RunError::Cancelled { control, error }) => {
                (Some(control), Err(error.into()))
            }
            Err(RunError::Fenced(fenced)) => (None, Err(self.fence(used, fenced))),
        }
    }

    /// Ends the script. The request is dropped, so the lab gives out no `Control` of this device
    /// until its host has collected that.
    fn fence<H>(&self, used: &Used, fenced: Fenced<H, Flight>) -> Failure {
        self.supervision.leaves(&used.id, fenced.to_string());
        let message = format!("{}: {fenced}; a person must look at the device", used.id);
        let failure = Failure {
            error: Some(fenced.cause().clone()),
            ..Failure::new(Cause::UnknownOutcome, message)
        };
        self.supervision
            .check()
            .err()
            .unwrap_or_else(|| self.supervision.end(failure))
    }

    /// Leaves an effect behind, and says so unless it ends now.
    fn let_go<H>(&self, used: &Used, pending: Pending<H, Flight>) -> Option<H> {
        let patience = match self.supervision.check() {
            Err(failure) if failure.cause == Cause::Stopped => VERDICT_PATIENCE,
            _ => Duration::ZERO,
        };
        let (holder, what) = match self.advance(used, pending, patience) {
            Ok((holder, _)) => return holder,
            Err(pending) => match pending.detach() {
                Ok((holder, job)) => (Some(holder), format!("{job} was still running")),
                Err(_) => (
                    None,
                    "a request had not been answered; do not repeat it".into(),
                ),
            },
        };
        self.supervision.leaves(&used.id, what);
        holder
    }
}

/// A [`Hold`] that a request can be made with.
enum Held {
    Control(Control<Untyped>, Option<Result<Value, Failure>>),
    Job(Pending<Control<Untyped>, Flight>),
}

fn unwaited() -> Failure {
    let message = "the script has started a job on this device; `wait()` for that first";
    Error::new(ErrorKind::DeviceBusy, message).into()
}

/// The door's own words are for a Rust caller.
fn unavailable(error: Error) -> Failure {
    let message = "another run has this device, or the outcome of an earlier effect on it is \
                   unknown; wait for that run, or have a person reset the device in the lab \
                   (`mhp lab reset`)";
    Error::new(error.kind(), message).into()
}
