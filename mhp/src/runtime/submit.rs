//! A request's way from its command row, through the gate, to its run.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::commands::Claim;
use super::gate::{Passage, Passed};
use super::receipts::Ending;
use super::run::Run;
use super::state::State;
use super::{Consent, Order, Origin, Runtime, Session, Standing};
use crate::codec::json;
use crate::link::Fault;
use crate::record::{self, CommandId, Digest, Error, Event, Operation, Outcome, Receipt};

/// Which thread a short action runs on. A write runs on the caller's, and a long action never.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pace {
    /// The caller's, which would only wait for it.
    Awaited,
    Background,
    /// The caller's, once it has the [`Answer`].
    Deferred,
}

/// The work of a job that has started, which no thread has taken up.
#[must_use = "the job never ends unless this is run"]
pub(crate) struct Loose(Box<dyn FnOnce(&Runtime) + Send>);

impl Loose {
    pub(crate) fn run(self, runtime: &Runtime) {
        self.0(runtime);
    }
}

/// What became of a request. Only an action can still be running.
pub(crate) struct Answer {
    pub(crate) command: CommandId,
    pub(crate) standing: Standing,
    pub(crate) replayed: bool,
    pub(crate) method_hint: Option<String>,
    pub(crate) loose: Option<Loose>,
}

impl Runtime {
    pub(crate) fn open_command(&self, session: &Session) -> CommandId {
        let serial = self.enter(session).commands.open(session, self.stamp());
        self.command_id(serial)
    }

    /// Runs a request at most once. A refusal is a receipt too; an error means a bad command id.
    pub(crate) fn submit(
        &self,
        origin: &Origin<'_>,
        order: &Order,
        pace: Pace,
    ) -> Result<Answer, Error> {
        let mut origin = *origin;
        let session = origin.session;
        let (command, replayed) = match origin.command {
            None => {
                let serial = self.state.lock().commands.begin(session);
                (self.command_id(serial), false)
            }
            Some(command) if command.boot != self.boot => return Err(Standing::forgotten()),
            Some(command) => {
                let asked = order.digest();
                match (self.enter(session).commands).claim(command.serial, session, asked)? {
                    Claim::Resend => (command, true),
                    Claim::First(opened) => {
                        origin.since = origin.since.min(opened);
                        (command, false)
                    }
                }
            }
        };
        let (mut method_hint, mut loose) = (None, None);
        if !replayed {
            let started = record::now();
            match self.admit_order(command, started, &origin, order, pace, &mut loose) {
                Ok(hint) => method_hint = hint,
                Err(error) => {
                    let name = json::excerpt(&order.name).into();
                    let draft = self.draft(command, started, &origin, order, name, order.digest());
                    let ending = Ending::short(Outcome::Refused, error);
                    self.write_receipt(&mut self.state.lock(), draft, ending, None);
                }
            }
        }
        let mut state = self.state.lock();
        let is_job = |state: &State| (state.run(command.serial)).is_some_and(Run::is_started_job);
        self.wait(&mut state, None, |state| {
            !state.commands.is_running(command.serial) || is_job(state)
        });
        if origin.command.is_some() {
            method_hint = state
                .commands
                .method_hint(command.serial, session, method_hint);
        }
        Ok(Answer {
            command,
            standing: standing(&mut state, command.serial, session),
            replayed,
            method_hint,
            loose,
        })
    }

    /// What is known of a command, once it has ended or `patience` has. An unused id is closed.
    pub(crate) fn reconcile(
        &self,
        session: &Session,
        command: CommandId,
        patience: Option<Duration>,
    ) -> Standing {
        let mut state = self.enter(session);
        if command.boot != self.boot {
            return Standing::Unknown;
        }
        self.wait(&mut state, patience, |state| {
            !state.commands.is_running(command.serial)
        });
        standing(&mut state, command.serial, session)
    }

    /// Gives the method hint. An error is a refusal: nothing has happened, and nothing is spent.
    fn admit_order(
        &self,
        command: CommandId,
        started: f64,
        origin: &Origin<'_>,
        order: &Order,
        pace: Pace,
        loose: &mut Option<Loose>,
    ) -> Result<Option<String>, Error> {
        let serial = command.serial;
        let Passed {
            mut state,
            mut request,
            digest,
        } = self.gate(origin, order, Passage::Run(serial))?;
        let hint = request.hint.take();
        let draft = self.draft(
            command,
            started,
            origin,
            order,
            request.name.clone(),
            digest,
        );
        self.keep_lease(&mut state, origin);
        let spend = |state: &mut State| {
            if let Consent::Proposed(id) = &order.consent {
                state.approvals.spend(id);
            }
        };
        let job = match order.operation {
            Operation::Reset => return self.reset(state, origin, draft, spend).map(|()| None),
            Operation::Resume => return self.resume(&mut state, draft, spend).map(|()| None),
            Operation::Write => None,
            Operation::Invoke => Some(self.new_job(&draft, &mut request)),
        };
        let epoch = state.ledger.epoch();
        state.runs.push(Run::new(draft, epoch, job));
        if self.marker.is_some() {
            drop(state);
            let marked = self.mark();
            state = self.state.lock();
            if state.run(serial).is_none_or(|run| !run.is_live()) {
                return Ok(None);
            }
            marked.inspect_err(|_| state.runs.retain(|run| run.serial() != serial))?;
        }
        spend(&mut state);
        let rehearsal = state.rehearsals.take(order.operation.into(), request.index);
        let (operation, index, input) = (order.operation, request.index, request.input);
        let mut in_background = false;
        if let Some(job) = state.run_mut(serial).and_then(Run::start_job).cloned() {
            state.emit(|| Event::JobStarted { job });
            state.free_slot(serial);
            self.changed.notify_all();
            in_background = pace == Pace::Background || self.bound.descriptor.actions[index].long;
        }
        drop(state);
        let work =
            move |runtime: &Self| runtime.execute(serial, operation, index, input, rehearsal);
        if in_background {
            let runtime = self.arc();
            if let Err(error) = self.pool.start(move || work(&runtime)) {
                let fault = Fault::new(format_args!("the device cannot start a job: {error}"));
                self.finish(serial, Err(fault), |_| {});
            }
        } else if (pace, operation) == (Pace::Deferred, Operation::Invoke) {
            *loose = Some(Loose(Box::new(work)));
        } else {
            work(self);
        }
        Ok(hint)
    }

    fn command_id(&self, serial: u64) -> CommandId {
        CommandId {
            boot: self.boot,
            serial,
        }
    }

    /// A receipt, before the request's end is known.
    fn draft(
        &self,
        command_id: CommandId,
        started: f64,
        origin: &Origin<'_>,
        order: &Order,
        capability: Arc<str>,
        digest: Digest,
    ) -> Arc<Receipt> {
        Arc::new(Receipt {
            command_id,
            device: self.id.clone(),
            session: origin.session.clone(),
            operation: order.operation,
            capability,
            digest,
            outcome: Outcome::Unknown,
            approved: order.consent != Consent::None,
            started,
            finished: started,
            value: Value::Null,
            error: None,
            job: None,
            artifacts: Vec::new(),
        })
    }
}

fn standing(state: &mut State, serial: u64, session: &Session) -> Standing {
    match state.commands.reconcile(serial, session) {
        Standing::Running(_) => Standing::Running(state.run(serial).and_then(|it| it.job.clone())),
        standing => standing,
    }
}
