//! A device in this process.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::{Backend, Events, Trail};
use crate::record::{Error, Outcome, Preview, StopReport};
use crate::runtime::{Order, Origin, Pace, Runtime, Session, Standing};

/// Owns the runtime, and closes it when the last handle goes.
pub(super) struct Local {
    runtime: Arc<Runtime>,
    session: Session,
}

impl Local {
    pub(super) fn new(runtime: Arc<Runtime>) -> Self {
        let session = "local".into();
        Self { runtime, session }
    }

    fn origin(&self) -> Origin<'_> {
        let mut origin = Origin::new(&self.session, self.runtime.stamp());
        origin.keeps_lease = true;
        origin
    }
}

impl Backend for Local {
    fn query(&self, method: &str, params: Value) -> Result<Value, Error> {
        let told = self.runtime.query(&self.session, method, params.into());
        told.map(Value::from)
    }

    fn read(&self, signal: &str) -> Result<Value, Error> {
        self.runtime.read(signal)
    }

    fn preview(&self, order: &Order, propose: bool) -> Result<Preview, Error> {
        self.runtime.preview(&self.origin(), order, propose)
    }

    fn issue(&self, order: &Order, pace: Pace) -> Result<Trail, Error> {
        let answer = self.runtime.submit(&self.origin(), order, pace)?;
        if let Standing::Finished(receipt) = &answer.standing
            && let (Outcome::Refused, Some(error)) = (receipt.outcome, &receipt.error)
        {
            return Err(error.clone());
        }
        let mut trail = Trail {
            command: Some(answer.command),
            method_hint: answer.method_hint,
            ..Trail::default()
        };
        trail.learn(answer.standing);
        Ok(trail)
    }

    fn follow(&self, trail: &mut Trail, patience: Option<Duration>) {
        if let Some(command) = trail.command {
            trail.learn(self.runtime.reconcile(&self.session, command, patience));
        }
    }

    fn reconcile(&self, trail: &mut Trail) {
        self.follow(trail, Some(Duration::ZERO));
    }

    fn estop(&self, reason: &str) -> Result<StopReport, Error> {
        let halt = self.runtime.engage_estop();
        Ok(self.runtime.estop(halt, &self.session, Some(reason.into())))
    }

    fn subscribe(&self) -> Result<Events, Error> {
        let (sink, events) = Events::channel();
        self.runtime.subscribe(sink);
        Ok(events)
    }

    fn release(&self) {
        self.runtime.release(&self.session);
    }

    fn runtime(&self) -> Option<&Arc<Runtime>> {
        Some(&self.runtime)
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.runtime.close();
    }
}
