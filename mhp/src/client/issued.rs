//! A request to a device, once it may have left.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::asked::Decode;
use super::device::Shared;
use super::{Fate, Trail};
use crate::driver::{Cancellable, Pausable, Rules};
use crate::record::{Error, ErrorKind, JobRecord, Operation, Outcome, Receipt};
use crate::request::{Advance, Ending, Fenced, Flight, Gives, Pending, Progress};
use crate::runtime::{Order, Pace};
use crate::sync::atomic::Ordering::SeqCst;

/// What is kept of a request to device `D` once it may have left. It is the last parameter of a
/// [`Pending`], a [`Fenced`] and a [`Retired`](crate::Retired).
pub struct Issued<D, Y, R = Rules> {
    pub(super) shared: Arc<Shared>,
    /// Boxed, since errors carry it and must stay small.
    record: Box<Record>,
    /// Somebody has taken the outcome, or given up on it with evidence.
    is_collected: bool,
    types: PhantomData<fn(D, Y, R)>,
}

opaque_debug!(Issued<D, Y, R>);

#[derive(Debug, Default)]
pub(super) struct Record {
    trail: Trail,
    /// How many requests of this handle had been issued, with this one.
    number: u64,
}

impl Record {
    pub(super) fn is_running(&self) -> bool {
        matches!(self.trail.fate, Fate::Running)
    }
}

impl<D, Y, R> Issued<D, Y, R> {
    pub(super) fn new(shared: Arc<Shared>, mut trail: Trail) -> Self {
        shared.custody.uncollected.fetch_add(1, SeqCst);
        let number = shared.custody.issued.fetch_add(1, SeqCst) + 1;
        let loses = &shared.custody.loses_next_reply;
        if loses.load(SeqCst) && loses.swap(false, SeqCst) {
            let lost = Error::new(ErrorKind::Failed, "the reply was lost, as the test asked");
            (trail.job, trail.fate) = (None, Fate::Unknown(lost));
        }
        Self::resume(shared, Record { trail, number })
    }

    pub(super) fn resume(shared: Arc<Shared>, record: Record) -> Self {
        Self {
            shared,
            record: Box::new(record),
            is_collected: false,
            types: PhantomData,
        }
    }

    pub(super) fn number(&self) -> u64 {
        self.record.number
    }

    pub(super) fn mark_collected(&mut self) {
        self.is_collected = true;
        self.record.trail.debt.iter().for_each(|it| it.discharge());
        let custody = &self.shared.custody;
        // A collected request has no `Control` whose end would free a lease that it took.
        if !custody.lent.load(SeqCst) && custody.uncollected.load(SeqCst) == 1 {
            self.shared.backend.release();
        }
        custody.uncollected.fetch_sub(1, SeqCst);
    }

    fn job_id(&self) -> Result<&str, Error> {
        self.record.trail.job.as_deref().ok_or_else(|| {
            let message = "the device has named no job for this request; `wait` for its outcome";
            Error::new(ErrorKind::JobNotFound, message)
        })
    }
}

impl<D, Y, R> Drop for Issued<D, Y, R> {
    fn drop(&mut self) {
        if !self.is_collected {
            let record = std::mem::take(&mut *self.record);
            self.shared.custody.dropped.lock().push(record);
        }
    }
}

impl<D, Y: Decode, R> Flight for Issued<D, Y, R> {
    type Yields = Y;

    fn advance(&mut self, patience: Option<Duration>) -> Advance<Y> {
        let advance = self.follow(patience);
        if let (Advance::Fenced(_), Some(debt)) = (&advance, &self.record.trail.debt) {
            debt.share();
        }
        advance
    }
}

impl<D, Y: Decode, R> Issued<D, Y, R> {
    fn follow(&mut self, patience: Option<Duration>) -> Advance<Y> {
        let trail = &mut self.record.trail;
        if matches!(trail.fate, Fate::Running) {
            self.shared.backend.follow(trail, patience);
        }
        let (outcome, told, receipt) = match &trail.fate {
            Fate::Running => return Advance::Running,
            Fate::Unknown(cause) => return Advance::Fenced(cause.clone()),
            Fate::Told(outcome, told) => (*outcome, told.as_ref(), None),
            Fate::Receipt(receipt) => {
                let told = receipt.error.as_ref().map_or(Ok(receipt.result()), Err);
                (receipt.outcome, told, Some(receipt.clone()))
            }
        };
        let result = told.map_err(Error::clone).and_then(Y::decode);
        match (outcome, result) {
            // A result that cannot be read must not pass for "nothing happened".
            (Outcome::Unknown | Outcome::Done, Err(cause)) => Advance::Fenced(cause),
            (Outcome::Unknown, Ok(_)) => Advance::Fenced(Error::new(
                ErrorKind::DeviceFault,
                "the device does not know",
            )),
            (outcome, result) => {
                self.mark_collected();
                Advance::Retired(Ending {
                    outcome,
                    result,
                    receipt,
                })
            }
        }
    }
}

impl<H, D, Y, R> Pending<H, Issued<D, Y, R>> {
    /// The id of its job, once the device has named one.
    pub fn job_id(&self) -> Option<Arc<str>> {
        self.flight.record.trail.job.clone()
    }

    /// What was asked for, if a lab keeps that.
    pub(crate) fn origin(&self) -> Option<String> {
        (self.flight.record.trail.debt.as_ref()).map(|debt| debt.to_string())
    }
}

impl<H, D, O, R> Pending<H, Issued<D, Gives<O>, R>> {
    /// The job as it stands now.
    pub fn job(&self) -> Result<JobRecord, Error> {
        self.flight.shared.job("jobs/status", self.flight.job_id()?)
    }

    /// Advice to save these parameters, if their project has no method for their compound.
    pub fn method_hint(&self) -> Option<&str> {
        self.flight.record.trail.method_hint.as_deref()
    }

    /// Holds the job at its next checkpoint.
    pub fn pause(&self) -> Result<JobRecord, Error>
    where
        R: Pausable,
    {
        self.flight.shared.job("jobs/pause", self.flight.job_id()?)
    }

    /// Lets a paused job go on. It is safe to repeat.
    pub fn resume(&self) -> Result<(), Error>
    where
        R: Pausable,
    {
        self.flight.shared.resume_job(self.flight.job_id()?)
    }

    /// Asks the job to end at its next checkpoint. [`wait`](Self::wait) says whether it did.
    pub fn cancel(&self) -> Result<JobRecord, Error>
    where
        R: Cancellable,
    {
        self.flight.shared.job("jobs/cancel", self.flight.job_id()?)
    }

    /// Leaves the job to run, and gives the holder back with the job's id.
    ///
    /// # Errors
    /// The request comes back unless the device has said that the job started.
    pub fn detach(mut self) -> Result<(H, Arc<str>), Self> {
        let Some(job) = self.flight.record.trail.job.clone() else {
            return Err(self);
        };
        self.flight.mark_collected();
        Ok((self.holder, job))
    }
}

impl<H, D, Y: Decode, R> Fenced<H, Issued<D, Y, R>> {
    /// Asks the device what became of the request. One that has not arrived now never runs.
    ///
    /// It stays fenced if the device cannot be reached, or does not know either.
    pub fn reconcile(mut self) -> Progress<H, Issued<D, Y, R>> {
        let flight = &mut self.request.flight;
        if matches!(flight.record.trail.fate, Fate::Unknown(_)) {
            flight.shared.backend.reconcile(&mut flight.record.trail);
        }
        self.request.poll(Duration::ZERO)
    }

    /// The device's receipt, if it is the device itself that does not know the outcome.
    pub fn receipt(&self) -> Option<&Receipt> {
        match &self.request.flight.record.trail.fate {
            Fate::Receipt(receipt) => Some(receipt),
            _ => None,
        }
    }
}

impl Shared {
    pub(crate) fn resume_job(&self, id: &str) -> Result<(), Error> {
        let order = Order::new(Operation::Resume, id.to_owned(), Value::Null);
        let trail = self.backend.issue(&order, Pace::Awaited)?;
        trail.error().cloned().map_or(Ok(()), Err)
    }
}
