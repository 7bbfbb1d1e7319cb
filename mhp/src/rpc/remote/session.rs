//! One session with a remote device.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::effect::{self, Request, unknown};
use super::foreign;
use super::identity::Identity;
use super::inbox::Inbox;
use super::lease::Lease;
use super::wire::{Failure, Wire, decode, take};
use crate::client::{Backend, Events, Fate, Trail};
use crate::driver::Descriptor;
use crate::record::{CommandId, Error, ErrorKind, Operation, Preview, STOP, StopReport};
use crate::runtime::{Order, Pace};

/// How long a reply's offer is relied on. A restart, or a stop that we did not hear of, voids it.
const FRESH: Duration = Duration::from_millis(20);
/// How often a job is asked after, in case the event of its end was lost.
const BACKSTOP: Duration = Duration::from_secs(1);
/// The same for a command that is no job, and after a question that got no answer.
const SOON: Duration = Duration::from_millis(50);
/// A longer reason could make a stop wait among large requests, or be too large to send.
const MOST_REASON_BYTES: usize = 1024;

pub(super) struct Session {
    /// None without a watchdog, where a lease would only keep others out. Dropped before the wire.
    lease: Option<Lease>,
    wire: Arc<Wire>,
    inbox: Arc<Inbox>,
    identity: Identity,
    expected: Option<Descriptor>,
    /// The start of the device whose identity was last checked.
    boot: AtomicU64,
    offer: Mutex<Option<Offer>>,
    /// A job was dropped unfinished, so the watchdog is to outlast this session.
    is_deserted: AtomicBool,
}

/// What the last effect left for the next: a lease that stood, and perhaps an open id.
struct Offer {
    command: Option<CommandId>,
    made: Instant,
    upsets: u64,
}

impl Session {
    pub(super) fn start(
        wire: Wire,
        inbox: Arc<Inbox>,
        expected: Option<Descriptor>,
    ) -> Result<Self, Error> {
        let identity = Identity::ask(&wire, expected.as_ref())?;
        inbox.observes_stops.store(identity.is_native, SeqCst);
        let first = identity.is_native.then(|| open_command(&wire));
        let boot = first.transpose()?.map_or(0, |command| command.boot);
        let wire = Arc::new(wire);
        let lease = identity.watchdog_s.map(|it| Lease::new(&wire, it));
        Ok(Self {
            lease: lease.transpose()?,
            wire,
            inbox,
            identity,
            expected,
            boot: boot.into(),
            offer: Mutex::default(),
            is_deserted: false.into(),
        })
    }

    /// Gets what an effect needs beforehand, so that it never has to be sent a second time.
    fn prepare(&self, operation: Operation, upsets: u64) -> Result<Option<CommandId>, Error> {
        let offer = self.offer.lock().take().filter(|offer| {
            operation != Operation::Reset && offer.upsets == upsets && offer.made.elapsed() < FRESH
        });
        let command = match offer.as_ref().and_then(|offer| offer.command) {
            None if self.identity.is_native => Some(open_command(&self.wire)?),
            command => command,
        };
        if let Some(CommandId { boot, .. }) = command
            && boot != self.boot.load(SeqCst)
        {
            self.identity.confirm(&self.wire, self.expected.as_ref())?;
            self.boot.store(boot, SeqCst);
        }
        if let Some(lease) = &self.lease
            && (offer.is_none() || !lease.is_held())
        {
            lease.acquire(&self.wire)?;
        }
        Ok(command)
    }

    /// After a restart, the stop that was observed may be another instrument's.
    fn vouch_for(&self, mut report: StopReport) -> StopReport {
        let ours = StopReport::proof_prefix(self.boot.load(SeqCst));
        if !self.identity.is_native {
            foreign::demote(&mut report);
        } else if report.stopped
            && !(report.proof.as_ref()).is_some_and(|proof| proof.starts_with(&ours))
            && let Err(why) = self.identity.confirm(&self.wire, self.expected.as_ref())
        {
            (report.stopped, report.proof) = (false, None);
            report.stop_error = Some(why.to_string());
        }
        report
    }

    /// Asks once what has become of the command. A failure leaves the trail as it was.
    fn ask_after(&self, trail: &mut Trail) -> Result<(), Failure> {
        match trail.command {
            Some(command) => {
                let params = json!({"commandId": command});
                let result = self.wire.insist("commands/reconcile", &params)?;
                trail.learn(effect::read_standing(command, result).map_err(Failure::Answered)?);
            }
            None => {
                let result = self.wire.insist("jobs/status", &json!({"id": trail.job}))?;
                foreign::learn(trail, result);
            }
        }
        Ok(())
    }
}

pub(super) fn brief(reason: &str) -> &str {
    &reason[..reason.floor_char_boundary(MOST_REASON_BYTES)]
}

fn open_command(wire: &Wire) -> Result<CommandId, Error> {
    let mut opened = wire.insist("commands/open", &json!({}))?;
    decode(take(&mut opened, "commandId"))
}

impl Backend for Session {
    fn query(&self, method: &str, params: Value) -> Result<Value, Error> {
        match method {
            "safety/observe" if !self.identity.is_native => Err(foreign::cannot_observe()),
            "safety/observe" => {
                let report = decode(self.wire.call(method, &params)?)?;
                Ok(json!(self.vouch_for(report)))
            }
            _ => Ok(self.wire.call(method, &params)?),
        }
    }

    fn read(&self, signal: &str) -> Result<Value, Error> {
        #[derive(Serialize)]
        struct Names<'a> {
            names: [&'a str; 1],
        }
        let mut result = self.wire.call("signals/read", &Names { names: [signal] })?;
        let value = (result.get_mut("values")).and_then(|values| values.get_mut(signal));
        value.map(Value::take).ok_or_else(|| {
            let message = format!("the device's answer holds no value for `{signal}`");
            Error::new(ErrorKind::Failed, message)
        })
    }

    fn preview(&self, order: &Order, propose: bool) -> Result<Preview, Error> {
        let mut preview = match self.identity.is_native {
            true => {
                let request = Request::dry(order, propose);
                effect::read_preview(self.wire.call(order.operation.method(), &request)?)
            }
            false => foreign::preview(&self.wire, &self.identity.device, order),
        }?;
        // A free lease is no obstacle, since `issue` takes it.
        preview.obstacles.needs_lease = false;
        Ok(preview)
    }

    fn issue(&self, order: &Order, _: Pace) -> Result<Trail, Error> {
        let upsets = self.inbox.upsets();
        let (trail, command) = match self.prepare(order.operation, upsets)? {
            None => (foreign::issue(&self.wire, order), None),
            Some(command) => {
                let request = Request::real(order, Some(command));
                let reply = self.wire.call(order.operation.method(), &request);
                let next = effect::next_command(&reply);
                (effect::read_reply(command, reply), next)
            }
        };
        if (trail.as_ref()).is_ok_and(|trail| !matches!(trail.fate, Fate::Unknown(_))) {
            *self.offer.lock() = Some(Offer {
                command,
                made: Instant::now(),
                upsets,
            });
        }
        trail
    }

    fn follow(&self, trail: &mut Trail, patience: Option<Duration>) {
        let deadline = patience.and_then(|patience| Instant::now().checked_add(patience));
        loop {
            let seen = self.inbox.endings();
            let interval = match self.ask_after(trail) {
                Ok(()) if !matches!(trail.fate, Fate::Running) => return,
                Ok(()) if trail.job.is_some() => BACKSTOP,
                Ok(()) => SOON,
                Err(Failure::Lost(_) | Failure::NotSent(_)) if !self.wire.is_gone() => SOON,
                Err(failure) => {
                    let why = Error::from(failure);
                    let message =
                        format!("the request was under way, and cannot be followed ({why})");
                    return trail.fate = unknown(Error::new(why.kind(), message));
                }
            };
            let now = Instant::now();
            if deadline.is_some_and(|deadline| now >= deadline) {
                return;
            }
            self.wire.transport.listen();
            let until = deadline.map_or(now + interval, |deadline| deadline.min(now + interval));
            if !self.inbox.await_ending(seen, until) && Some(until) == deadline {
                return;
            }
        }
    }

    fn reconcile(&self, trail: &mut Trail) {
        if self.identity.is_native
            && let Err(failure) = self.ask_after(trail)
        {
            let why = Error::from(failure);
            let message = format!("the device cannot be asked what became of the request ({why})");
            trail.fate = unknown(Error::new(why.kind(), message));
        }
    }

    fn estop(&self, reason: &str) -> Result<StopReport, Error> {
        let reason = brief(reason);
        let answer = self.wire.insist(STOP, &json!({"reason": reason}));
        self.inbox.upset();
        Ok(self.vouch_for(decode(answer?)?))
    }

    fn subscribe(&self) -> Result<Events, Error> {
        let events = self.inbox.subscribe();
        self.wire.transport.listen();
        self.wire.transport.await_listening(self.wire.timeout)?;
        Ok(events)
    }

    fn is_gone(&self) -> bool {
        !self.wire.transport.may_recover()
    }

    fn desert(&self) {
        self.is_deserted.store(true, SeqCst);
    }

    fn release(&self) {
        self.is_deserted.store(false, SeqCst);
        if let Some(lease) = &self.lease {
            lease.release(&self.wire);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if !self.is_deserted.load(SeqCst) {
            self.release();
        }
    }
}
