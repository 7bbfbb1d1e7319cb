//! Holds the lease of a device that has a watchdog.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde_json::json;

use super::wire::{Failure, Wire};
use crate::record::{Error, ErrorKind};
use crate::sync;

const TTL_S: f64 = 60.0;
/// So that two renewals in a row can be lost without the watchdog firing.
const RENEWALS_PER_TERM: f64 = 4.0;
const SHORTEST_PERIOD_S: f64 = 0.001;
/// A release holds up a drop, so it does not get the whole timeout.
const RELEASE_PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Lease(Arc<Keeper>);

struct Keeper {
    period: Duration,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// When to renew. It is set while the lease is ours, or may be.
    due: Option<Instant>,
    is_renewing: bool,
    is_over: bool,
}

impl Lease {
    pub(super) fn new(wire: &Arc<Wire>, watchdog_s: f64) -> Result<Self, Error> {
        let period_s = (watchdog_s.min(TTL_S) / RENEWALS_PER_TERM).max(SHORTEST_PERIOD_S);
        let keeper = Arc::new(Keeper {
            period: Duration::from_secs_f64(period_s),
            state: Mutex::default(),
            changed: Condvar::new(),
        });
        let (lease, wire) = (Self(keeper.clone()), Arc::downgrade(wire));
        sync::spawn("mhp-lease", move || keeper.keep(&wire))
            .map_err(|why| Error::new(ErrorKind::Failed, format!("cannot keep a lease: {why}")))?;
        Ok(lease)
    }

    pub(super) fn is_held(&self) -> bool {
        self.0.state.lock().due.is_some()
    }

    pub(super) fn acquire(&self, wire: &Wire) -> Result<(), Error> {
        // Renewals start first: a lease that is granted unheard has armed the watchdog too.
        self.0.state.lock().due = Some(Instant::now() + self.0.period);
        self.0.changed.notify_all();
        let answer = wire.insist("session/acquire", &json!({"ttl": TTL_S}));
        let is_refused = matches!(answer, Err(Failure::Answered(_)));
        self.0.state.lock().due = (!is_refused).then(|| Instant::now() + self.0.period);
        self.0.changed.notify_all();
        Ok(answer.map(drop)?)
    }

    pub(super) fn release(&self, wire: &Wire) {
        if self.is_held() {
            // If this fails, the watchdog does what it is there for.
            _ = wire.insist_within("session/release", &json!({}), RELEASE_PATIENCE);
            self.0.state.lock().due = None;
        }
    }
}

/// Waits out a renewal, so that the handle's own thread is the one that ends the transport.
impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.is_over = true;
        self.0.changed.notify_all();
        self.0.changed.wait_while(&mut state, |it| it.is_renewing);
    }
}

impl Keeper {
    fn keep(&self, wire: &Weak<Wire>) {
        let mut state = self.state.lock();
        while !state.is_over {
            match state.due {
                None => self.changed.wait(&mut state),
                Some(due) if Instant::now() < due => _ = self.changed.wait_until(&mut state, due),
                Some(_) => {
                    let next = Some(Instant::now() + self.period);
                    (state.due, state.is_renewing) = (next, true);
                    let is_lost = MutexGuard::unlocked(&mut state, || self.is_lost(wire));
                    // It may have been acquired again meanwhile.
                    if is_lost && state.due == next {
                        state.due = None;
                    }
                    state.is_renewing = false;
                    self.changed.notify_all();
                }
            }
        }
    }

    /// Renews the lease, and says whether that is no longer possible.
    fn is_lost(&self, wire: &Weak<Wire>) -> bool {
        wire.upgrade().is_none_or(|wire| {
            match wire.call_within("session/renew", &json!({"ttl": TTL_S}), self.period) {
                Err(Failure::Answered(error)) => error.kind() == ErrorKind::NotLeased,
                _ => !wire.transport.may_recover(),
            }
        })
    }
}
