//! Seeing an issued request to its end, whether or not its call waits.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Hold, Station};
use crate::client::{AnyRules, Device, Issued, Untyped};
use crate::lab::mcp::bench::Bench;
use crate::lab::mcp::call::{Caller, Delivery, GLANCE};
use crate::record::{Error, JobRecord};
use crate::request::{Control, Gives, Pending, Progress};
use crate::sync::{self, Instant};

/// A client commonly gives up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(50);
const LANDING_PATIENCE: Duration = Duration::from_secs(2);

pub(super) type Flight<H = ()> = Pending<H, Issued<Untyped, Gives<Value>, AnyRules>>;

/// An effect that may have left.
pub(in crate::lab::mcp) struct Followed {
    pub(in crate::lab::mcp) device: Device<Untyped>,
    /// As it was when it had just been issued.
    job: Option<JobRecord>,
    hint: Option<String>,
    end: Receiver<Result<Value, Error>>,
}

impl Station {
    pub(super) fn follow(
        self: &Arc<Self>,
        bench: &Arc<Bench>,
        delivery: Delivery,
        device: Device<Untyped>,
        deed: String,
        Pending { flight, holder }: Flight<Control<Untyped>>,
    ) -> Followed {
        let flight = Pending { flight, holder: () };
        let (tell, end) = sync_channel(1);
        let followed = Followed {
            device,
            job: flight.job().ok(),
            hint: flight.method_hint().map(str::to_owned),
            end,
        };
        let (station, bench) = (self.clone(), bench.clone());
        let job = followed.job.as_ref().map(|job| job.id.clone());
        self.hold.lock().flights.push(job.clone());
        self.put_back(holder);
        let landing = job.clone();
        let finish = move |station: &Self, ending| {
            station.land(&landing);
            _ = tell.send(ending);
        };
        match self.advance(flight, &deed, Duration::ZERO) {
            Ok(ending) => finish(self, ending),
            Err(mut flight) => {
                let watch = move || {
                    while !bench.is_closing() {
                        match station.advance(flight, &deed, 5 * GLANCE) {
                            Ok(ending) => return finish(&station, ending),
                            Err(still) => flight = still,
                        }
                    }
                    // A model that has heard of its job will not take it for lost.
                    if delivery.is_made() {
                        _ = flight.detach();
                    }
                };
                // The request is then dropped, and fences the device until it has ended.
                if sync::spawn("mhp-follow", watch).is_err() {
                    self.land(&job);
                }
            }
        }
        followed
    }

    fn land(&self, job: &Option<Arc<str>>) {
        let mut hold = self.hold.lock();
        if let Some(at) = hold.flights.iter().position(|it| it == job) {
            hold.flights.swap_remove(at);
        }
        if hold.flights.is_empty() {
            hold.control = None;
        }
        self.landed.notify_all();
    }

    /// A model that hears of a job's end must find the device free, or fenced, at its next call.
    pub(in crate::lab::mcp) fn await_landing(&self, job: &str) {
        let is_aloft = |hold: &mut Hold| hold.flights.iter().any(|it| it.as_deref() == Some(job));
        (self.landed).wait_while_for(&mut self.hold.lock(), is_aloft, LANDING_PATIENCE);
    }

    /// How the request ended, or the request if it has not.
    fn advance(
        &self,
        flight: Flight,
        deed: &str,
        patience: Duration,
    ) -> Result<Result<Value, Error>, Flight> {
        let progress = match flight.poll(patience) {
            Progress::Fenced(unknown) => unknown.reconcile(),
            progress => progress,
        };
        match progress {
            Progress::Pending(flight) => Err(flight),
            Progress::Retired(retired) => {
                let outcome = json!(retired.outcome());
                let result = retired.finish().map(|((), result)| result);
                Ok(result.map_err(|why| why.error().clone().with("outcome", outcome)))
            }
            // Dropping it leaves it with the device's handle, which is the fence.
            Progress::Fenced(unknown) => {
                self.hold.lock().unknown = Some(deed.to_owned());
                Ok(Err(self.fenced("", unknown.cause())))
            }
        }
    }
}

impl Followed {
    /// The result, or none if the request still runs when the call has waited long enough.
    pub(in crate::lab::mcp) fn result(&self, caller: &Caller) -> Option<Result<Value, Error>> {
        let began = Instant::now();
        while began.elapsed() < LONGEST_WAIT && !caller.delivery.is_lost() {
            match self.end.recv_timeout(GLANCE) {
                Err(RecvTimeoutError::Timeout) => {}
                ending => return ending.ok(),
            }
        }
        None
    }

    /// The job's snapshot. A job that has ended as anything but done is an error that holds it.
    pub(in crate::lab::mcp) fn job(&self, caller: &Caller, wait: bool) -> Result<Value, Error> {
        let ending = match wait {
            true => self.result(caller),
            false => self.end.try_recv().ok(),
        };
        let is_stale = |job: &&JobRecord| !job.state.is_final() && (wait || ending.is_some());
        let latest =
            (self.job.as_ref().filter(is_stale)).and_then(|it| self.device.job(&it.id).ok());
        let mut job = match latest.as_ref().or(self.job.as_ref()) {
            Some(job) => json!(job),
            None => json!({"state": "running"}),
        };
        match ending {
            // The snapshot may be old or missing, and this must not read as "nothing happened".
            Some(Ok(result)) => (job["state"], job["result"]) = ("done".into(), result),
            Some(Err(error)) if self.job.is_some() => return Err(error.with("job", job)),
            Some(Err(error)) => return Err(error),
            None => {}
        }
        if let Some(hint) = &self.hint {
            job["methodHint"] = hint.as_str().into();
        }
        Ok(job)
    }
}
