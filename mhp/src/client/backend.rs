//! What the typed handle needs of a device, wherever that runs.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::Events;
use crate::record::{CommandId, Error, JobRecord, Outcome, Preview, Receipt, StopReport};
use crate::runtime::{Order, Pace, Runtime, Standing};

/// One session with a device. Dropping it ends the session.
pub(crate) trait Backend: Send + Sync {
    /// Calls a method that causes no effect, and so may be repeated.
    fn query(&self, method: &str, params: Value) -> Result<Value, Error>;

    fn read(&self, signal: &str) -> Result<Value, Error>;

    /// A dry run. With `propose`, its `approval_id` is set if the device issues them.
    fn preview(&self, order: &Order, propose: bool) -> Result<Preview, Error>;

    /// Gets a person's answer to what `preview` proposed.
    fn confirm(&self, _: &Preview, ask: Box<dyn FnOnce() -> bool + '_>) -> bool {
        ask()
    }

    /// The caller gives up on an outcome, because a person has said that it may.
    fn note_persons_word(&self) {}

    /// Sends the effect at most once. An error proves that nothing happened.
    fn issue(&self, order: &Order, pace: Pace) -> Result<Trail, Error>;

    /// Waits up to `patience` for a running command to end.
    fn follow(&self, trail: &mut Trail, patience: Option<Duration>);

    /// Asks the device what became of a command whose reply was lost, and sees to it that the
    /// answer stays true.
    fn reconcile(&self, trail: &mut Trail);

    /// An error means that the device's answer is missing. `stopped` is true only if observed.
    fn estop(&self, reason: &str) -> Result<StopReport, Error>;

    fn subscribe(&self) -> Result<Events, Error>;

    /// The `Control` is gone, so any lease that was taken for it goes too.
    fn release(&self);

    /// The `Control` is gone, and its job was dropped unfinished. A device that outlives the
    /// session keeps the lease, so that its watchdog stops the job if nobody collects that.
    fn desert(&self) {
        self.release();
    }

    /// The device's process has ended, so this session can never reach it again.
    fn is_gone(&self) -> bool {
        false
    }

    /// The device itself, if it is in this process.
    fn runtime(&self) -> Option<&Arc<Runtime>> {
        None
    }
}

/// What is kept of an effect that may have left. It is not enough to send it again.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trail {
    /// None with a device that issues no ids.
    pub(crate) command: Option<CommandId>,
    pub(crate) job: Option<Arc<str>>,
    pub(crate) method_hint: Option<String>,
    pub(crate) fate: Fate,
    pub(crate) debt: Option<Arc<dyn Debt>>,
}

/// Tells other processes, and later ones, of an outcome that nobody has taken. It displays as its
/// request.
pub(crate) trait Debt: fmt::Debug + fmt::Display + Send + Sync {
    /// The outcome is unknown, so it holds for the others from now on.
    fn share(&self);

    fn discharge(&self);
}

#[derive(Clone, Debug, Default)]
pub(crate) enum Fate {
    #[default]
    Running,
    Receipt(Arc<Receipt>),
    /// It ended, and the device gave no receipt.
    Told(Outcome, Result<Value, Error>),
    Unknown(Error),
}

impl Trail {
    /// Why it has not gone well, as far as is known.
    pub(crate) fn error(&self) -> Option<&Error> {
        match &self.fate {
            Fate::Unknown(error) | Fate::Told(_, Err(error)) => Some(error),
            Fate::Receipt(receipt) => receipt.error.as_ref(),
            Fate::Running | Fate::Told(_, Ok(_)) => None,
        }
    }

    /// Takes in what the device says of the command.
    pub(crate) fn learn(&mut self, standing: Standing) {
        let id = |job: &JobRecord| job.id.clone();
        let (job, fate) = match standing {
            Standing::NotRun => (None, Fate::Told(Outcome::Refused, Err(Standing::not_run()))),
            Standing::Running(job) => (job.as_deref().map(id), Fate::Running),
            Standing::Finished(receipt) => (receipt.job.as_deref().map(id), Fate::Receipt(receipt)),
            Standing::Unknown => (None, Fate::Unknown(Standing::forgotten())),
        };
        (self.job, self.fate) = (job.or(self.job.take()), fate);
    }
}
