//! The one gate: state, approval, interlocks, values, lease, busy.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use super::approvals::required;
use super::state::State;
use super::{Consent, Order, Origin, Runtime};
use crate::driver::{Approval, Guard};
use crate::methods::Selection;
use crate::record::{Digest, Error, ErrorKind, Obstacles, Operation, Preview, Provenance};
use crate::request::Latch;
use crate::sync::MutexGuard;

/// The longest that a request waits for the one before it.
const SLOT_PATIENCE: Duration = Duration::from_secs(5);
/// The most jobs that run at once.
const MOST_JOBS: usize = 64;

/// Why a request is at the gate.
pub(super) enum Passage<'a> {
    /// To run as this command. It leaves holding the slot, unless it is a reset.
    Run(u64),
    Dry(&'a mut Obstacles),
}

/// A request as the driver gets it.
pub(super) struct Resolved {
    /// Of the setting or action.
    pub(super) index: usize,
    pub(super) name: Arc<str>,
    pub(super) input: Value,
    pub(super) method: Option<Box<Provenance>>,
    pub(super) project: Option<String>,
    pub(super) hint: Option<String>,
}

/// A request that has passed, and the lock under which that still holds.
pub(super) struct Passed<'a> {
    pub(super) state: MutexGuard<'a, State>,
    pub(super) request: Resolved,
    pub(super) digest: Digest,
}

impl Passage<'_> {
    /// Refuses a real run, and only tells a dry one.
    fn meet(
        &mut self,
        verdict: Result<(), Error>,
        note: impl FnOnce(&mut Obstacles, &Error),
    ) -> Result<(), Error> {
        match (self, verdict) {
            (Self::Dry(obstacles), Err(error)) => note(obstacles, &error),
            (_, verdict) => verdict?,
        }
        Ok(())
    }
}

impl Runtime {
    /// Passes a request through the gate without running it. With `propose`, a person may then
    /// approve exactly what is shown.
    pub(crate) fn preview(
        &self,
        origin: &Origin<'_>,
        order: &Order,
        propose: bool,
    ) -> Result<Preview, Error> {
        let mut obstacles = Obstacles::default();
        let Passed {
            mut state,
            request,
            digest,
        } = self.gate(origin, order, Passage::Dry(&mut obstacles))?;
        Ok(Preview {
            device: self.id.clone(),
            operation: order.operation,
            capability: request.name,
            input: request.input,
            method: request.method.map(|method| *method),
            project: request.project,
            method_hint: request.hint,
            approval_id: propose
                .then(|| state.approvals.propose(self.boot, origin.session, &digest)),
            digest,
            obstacles,
        })
    }

    pub(super) fn gate(
        &self,
        origin: &Origin<'_>,
        order: &Order,
        mut passage: Passage<'_>,
    ) -> Result<Passed<'_>, Error> {
        let operation = order.operation;
        let (mut request, guard) = self.identify(order)?;
        let starts_anew = matches!(operation, Operation::Write | Operation::Invoke);
        let busy = |state: &State| match guard.filter(|_| starts_anew) {
            Some(guard) => check_busy(state, operation, guard),
            None => Ok(()),
        };

        let mut state = self.enter(origin.session);
        check_state(&state, origin, operation)?;
        if let (Passage::Run(serial), Some(_)) = (&passage, guard) {
            let is_free = self.wait(&mut state, Some(SLOT_PATIENCE), |it| it.slot.is_none());
            check_state(&state, origin, operation)?;
            if !is_free {
                let message = "an earlier request has not ended; wait for it, or stop the device";
                return Err(Error::new(ErrorKind::DeviceBusy, message));
            }
            state.slot = Some(*serial);
        }
        let epoch = state.ledger.epoch();
        // A job that ends while the interlocks are read may have changed them.
        let busy_before = busy(&state);
        let approval = guard.filter(|_| starts_anew).map(|guard| guard.approval);
        check_not_forbidden(approval, &request.name)?;
        let consent = self.check_consent(&state, origin, order, approval, None);
        passage.meet(consent, |it, _| it.needs_approval = true)?;
        drop(state);

        for interlock in guard.iter().flat_map(|guard| &guard.interlocks) {
            self.check_interlock(interlock)?;
        }
        if starts_anew {
            self.check_values(operation, request.index, &mut request.input)?;
        }
        let source = match (&request.method, &request.project) {
            (None, None) => Value::Null,
            (method, project) => json!({"method": method, "project": project}),
        };
        let digest = Digest::new(operation, &request.name, &request.input, &source);

        let state = self.state.lock();
        check_state(&state, origin, operation)?;
        if state.ledger.epoch() != epoch {
            return Err(overtaken());
        }
        let consent = self.check_consent(&state, origin, order, approval, Some(&digest));
        passage.meet(consent, |it, _| it.needs_approval = true)?;
        passage.meet(self.check_lease(&state, origin), |it, _| {
            it.lease_held_by = state.lease.as_ref().map(|lease| lease.holder.clone());
            it.needs_lease = state.lease.is_none();
        })?;
        passage.meet(busy(&state).and(busy_before), |it, error| {
            it.busy_now = Some(error.to_string());
        })?;
        Ok(Passed {
            state,
            request,
            digest,
        })
    }

    /// Finds the capability, and applies the method. Only a reset has no guard.
    fn identify(&self, order: &Order) -> Result<(Resolved, Option<&Guard>), Error> {
        let device = &self.bound.descriptor;
        let plain = |index, name, input| Resolved {
            index,
            name,
            input,
            method: None,
            project: None,
            hint: None,
        };
        Ok(match order.operation {
            Operation::Write => {
                let index = self.settings.find(&order.name)?;
                let name = self.settings.all[index].clone();
                let guard = &device.settings[index].guard;
                (plain(index, name, order.input.clone()), Some(guard))
            }
            Operation::Invoke => {
                let index = self.actions.find(&order.name)?;
                let none = Selection::default();
                let selection = order.selection.as_deref().unwrap_or(&none);
                let input = Some(order.input.clone());
                let applied = self.methods.resolve(&order.name, selection, input)?;
                let request = Resolved {
                    method: applied.provenance.map(Box::new),
                    project: applied.project,
                    hint: applied.hint,
                    ..plain(index, self.actions.all[index].clone(), applied.params)
                };
                (request, Some(&device.actions[index].guard))
            }
            Operation::Resume => {
                let index = self.pausable_action(&self.state.lock(), &order.name)?;
                let request = plain(index, Arc::from(&*order.name), Value::Null);
                (request, Some(&device.actions[index].guard))
            }
            Operation::Reset => (plain(0, Arc::default(), Value::Null), None),
        })
    }

    /// Checks a proposed approval against `digest`, once that is known.
    fn check_consent(
        &self,
        state: &State,
        origin: &Origin<'_>,
        order: &Order,
        approval: Option<Approval>,
        digest: Option<&Digest>,
    ) -> Result<(), Error> {
        match &order.consent {
            Consent::None if approval == Some(Approval::Confirm) => Err(required(format!(
                "a person must confirm `{}`; the host asks them, then sends `approved: true`",
                order.name
            ))),
            Consent::None | Consent::Given => Ok(()),
            Consent::Proposed(id) => {
                let ttl = self.options.approval_ttl;
                let covered = state.approvals.covered(id, origin.session, ttl)?;
                match digest.is_none_or(|digest| digest == covered) {
                    true => Ok(()),
                    false => Err(required(
                        "the request differs from the one that was approved; ask the person again",
                    )),
                }
            }
        }
    }

    fn check_interlock(&self, name: &str) -> Result<(), Error> {
        let why = match self
            .signals
            .find(name)
            .and_then(|it| self.read_interlock(it))
        {
            Ok(Value::Bool(true)) => return Ok(()),
            Ok(value) => format!("it reads {value}, and must read true"),
            Err(error) => error.to_string(),
        };
        let message = format!("interlock `{name}` is open: {why}");
        Err(Error::new(ErrorKind::InterlockOpen, message).with("interlock", name))
    }

    /// The value step, which saved methods pass too.
    fn check_values(
        &self,
        operation: Operation,
        index: usize,
        input: &mut Value,
    ) -> Result<(), Error> {
        let device = &self.bound.descriptor;
        match operation {
            Operation::Write => {
                let setting = &device.settings[index];
                setting.shape.resolve(&setting.name, input)?;
            }
            _ => device.actions[index].params.resolve("", input)?,
        }
        (self.instrument.validate(operation, index, input)).map_err(|fault| fault.error)
    }

    pub(super) fn check_method(&self, action: &str, params: &Value) -> Result<(), Error> {
        let index = self.actions.find(action)?;
        let approval = self.bound.descriptor.actions[index].guard.approval;
        check_not_forbidden(Some(approval), action)?;
        self.check_values(Operation::Invoke, index, &mut params.clone())
    }
}

pub(super) fn check_state(
    state: &State,
    origin: &Origin<'_>,
    operation: Operation,
) -> Result<(), Error> {
    if state.closed {
        return Err(Error::new(ErrorKind::Failed, "the device has shut down"));
    }
    match state
        .ledger
        .latch()
        .filter(|_| operation != Operation::Reset)
    {
        Some(Latch::Estop) => Err(Error::new(
            ErrorKind::EStopActive,
            "the device is stopped; check it, then reset it",
        )),
        Some(Latch::Fault) => {
            let reason = state.fault_reason.as_deref().unwrap_or_default();
            let message = format!("the device is in fault ({reason}); check it, then reset it");
            Err(Error::new(ErrorKind::DeviceFault, message).with("reason", reason))
        }
        Some(Latch::Cancel) => Err(Error::new(
            ErrorKind::DeviceBusy,
            "a cancelled job is being stopped; wait for it to end",
        )),
        None if origin.since < state.void_before => Err(overtaken()),
        None => Ok(()),
    }
}

pub(super) fn overtaken() -> Error {
    let message = "a stop overtook this request, so it did not run; check the device first";
    Error::new(ErrorKind::EStopActive, message).with("reason", "overtaken")
}

fn check_not_forbidden(approval: Option<Approval>, name: &str) -> Result<(), Error> {
    if approval != Some(Approval::Forbid) {
        return Ok(());
    }
    let message = format!("`{name}` may never be operated from here; use the instrument itself");
    Err(Error::new(ErrorKind::Forbidden, message))
}

fn check_busy(state: &State, operation: Operation, guard: &Guard) -> Result<(), Error> {
    let message = match state.active_jobs().next() {
        Some(job) if !guard.during_job => {
            format!("{} is running as {}; wait for it", job.action, job.id)
        }
        Some(_) if operation == Operation::Invoke && state.active_jobs().count() >= MOST_JOBS => {
            format!("{MOST_JOBS} jobs are running, which is the most; wait for one")
        }
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::DeviceBusy, message))
}
