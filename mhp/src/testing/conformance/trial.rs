//! One fresh device, driven from threads that a broken driver may keep for good.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use super::report::{Shortfall, Verdict, require};
use super::watch::{Mishap, Watch};
use crate::client::{Builder, Device, Untyped};
use crate::driver::Driver;
use crate::record::{DeviceState, Error, JobRecord, Operation, Outcome, Preview, StopReport};
use crate::runtime::{Consent, Order, Origin, Pace, Runtime, Standing};

/// How often a running job is looked at, in case it waits for the operator.
const GLANCE_EVERY: Duration = Duration::from_millis(5);

pub(super) struct Trial {
    pub device: Device<Untyped>,
    pub runtime: Arc<Runtime>,
    pub watch: Arc<Watch>,
    patience: Duration,
}

/// How a request ended.
pub(super) struct Ended {
    pub outcome: Outcome,
    pub error: Option<Error>,
}

/// What a thread will give.
pub(super) struct Awaited<T>(mpsc::Receiver<T>);

impl<T: Send + 'static> Awaited<T> {
    fn spawn(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (give, take) = mpsc::channel();
        thread::spawn(move || give.send(work()));
        Self(take)
    }

    pub fn within(&self, patience: Duration) -> Option<T> {
        self.0.recv_timeout(patience).ok()
    }
}

impl Trial {
    pub fn start<D: Driver>(
        mut builder: Builder<D>,
        patience: Duration,
        prepare: impl FnOnce(&Device<D>) -> Verdict,
    ) -> Verdict<Self> {
        let watch = Arc::<Watch>::default();
        builder.options.tap = Some(watch.clone());
        let device = builder.start().map_err(|findings| findings.to_string())?;
        prepare(&device)?;
        watch.stage(Mishap::None);
        Ok(Self {
            runtime: device.runtime()?.clone(),
            device: device.untyped(),
            watch,
            patience,
        })
    }

    pub fn dry_run(&self, order: &Order) -> Result<Preview, Error> {
        let session = "conformance".into();
        let origin = Origin::new(&session, self.runtime.stamp());
        self.runtime.preview(&origin, order, false)
    }

    pub fn begin(&self, order: &Order) -> Awaited<Ended> {
        let (runtime, order) = (self.runtime.clone(), order.clone());
        Awaited::spawn(move || carry_out(&runtime, order))
    }

    pub fn end(&self, request: &Awaited<Ended>) -> Verdict<Ended> {
        self.in_time(request, "it did not end")
    }

    pub fn stop(&self) -> Verdict<StopReport> {
        let runtime = self.runtime.clone();
        let stop = Awaited::spawn(move || {
            runtime.estop(runtime.engage_estop(), &"conformance".into(), None)
        });
        self.in_time(
            &stop,
            "the stop may be waiting for the handler: it did not end",
        )
    }

    /// What `stopped` says before any stop. None if it cannot say.
    pub fn reads_as_stopped(&self) -> Option<bool> {
        let (runtime, patience) = (self.runtime.clone(), self.patience);
        Awaited::spawn(move || runtime.reads_as_stopped(patience).ok()).within(patience)?
    }

    /// The handler returns, and a reset, with a person's word if need be, makes the device idle.
    pub fn recover(&self) -> Verdict {
        let patience = self.patience;
        require(
            (self.watch).wait(patience, |seen| seen.handlers_ended == seen.handlers_begun),
            format_args!(
                "the handler still runs {patience:?} after the stop; wait with `job.sleep(..)?`"
            ),
        )?;
        let reset = self.end(&self.begin(&Order::new(Operation::Reset, "", Value::Null)))?;
        require(
            self.runtime.device_state() == DeviceState::Idle,
            format_args!("the device cannot be reset: {}", reset.why()),
        )
    }

    fn in_time<T: Send + 'static>(&self, awaited: &Awaited<T>, otherwise: &str) -> Verdict<T> {
        let late = || Shortfall::Failure(format!("{otherwise} within {:?}", self.patience));
        awaited.within(self.patience).ok_or_else(late)
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        self.watch.release();
    }
}

impl Ended {
    pub fn why(&self) -> String {
        (self.error.as_ref()).map_or_else(|| format!("{:?}", self.outcome), Error::to_string)
    }
}

/// Runs a request with a person's approval, and acknowledges whatever it asks of the operator.
fn carry_out(runtime: &Runtime, mut order: Order) -> Ended {
    order.consent = Consent::Given;
    let session = "conformance".into();
    let mut origin = Origin::new(&session, runtime.stamp());
    origin.keeps_lease = true;
    let unknown = |error| Ended {
        outcome: Outcome::Unknown,
        error,
    };
    let (command, mut standing) = match runtime.submit(&origin, &order, Pace::Background) {
        Ok(answer) => (answer.command, answer.standing),
        Err(error) => return unknown(Some(error)),
    };
    loop {
        match standing {
            Standing::Running(job) => job.iter().for_each(|job| play_operator(runtime, job)),
            Standing::Finished(receipt) => {
                return Ended {
                    outcome: receipt.outcome,
                    error: receipt.error.clone(),
                };
            }
            Standing::NotRun | Standing::Unknown => return unknown(None),
        }
        standing = runtime.reconcile(&session, command, Some(GLANCE_EVERY));
    }
}

fn play_operator(runtime: &Runtime, job: &JobRecord) {
    if job.waiting.is_some() {
        let word = Order::new(Operation::Invoke, "acknowledge", json!({"job": job.id}));
        carry_out(runtime, word);
    }
}
