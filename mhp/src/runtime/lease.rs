//! Which session may cause effects, and for how long it may stay silent.

use std::time::Duration;

use serde_json::{Value, json};

use super::state::State;
use super::{Origin, Runtime, Session};
use crate::record::{Error, ErrorKind};
use crate::sync::{Instant, MutexGuard};

const DEFAULT_TTL_S: f64 = 60.0;
const LONGEST_TTL_S: f64 = 3600.0;

pub(super) struct Lease {
    pub(super) holder: Session,
    /// None for a caller in this process.
    term: Option<Term>,
}

struct Term {
    ttl_s: f64,
    expires: Instant,
    heard: Instant,
}

impl Lease {
    /// When a watchdog of this length fires.
    pub(super) fn deadline(&self, watchdog: Duration) -> Option<Instant> {
        let term = self.term.as_ref()?;
        let silence = term.heard.checked_add(watchdog);
        Some(silence.map_or(term.expires, |silence| silence.min(term.expires)))
    }
}

impl Runtime {
    /// Locks the state for a request, which feeds the watchdog if it is the holder's.
    pub(super) fn enter(&self, session: &Session) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if let Some(lease) = &mut state.lease
            && let Some(term) = &mut lease.term
        {
            let now = Instant::now();
            if lease.holder == *session {
                term.heard = now;
            }
            // With a watchdog, expiry is the timer's to act on.
            if now >= term.expires && self.watchdog().is_none() {
                state.lease = None;
            }
        }
        state
    }

    pub(super) fn watchdog(&self) -> Option<Duration> {
        self.bound.descriptor.safety.watchdog
    }

    pub(super) fn watchdog_s(&self) -> Option<f64> {
        self.watchdog().map(|watchdog| watchdog.as_secs_f64())
    }

    pub(super) fn check_lease(&self, state: &State, origin: &Origin<'_>) -> Result<(), Error> {
        match (&state.lease, self.watchdog_s()) {
            (Some(lease), _) if lease.holder != *origin.session => Err(held_by(&lease.holder)),
            (None, Some(watchdog_s)) if !origin.keeps_lease => Err(Error::new(
                ErrorKind::NotLeased,
                "this device has a watchdog; call session/acquire first, and keep renewing",
            )
            .with("reason", "lease_required")
            .with("watchdog_s", watchdog_s)),
            _ => Ok(()),
        }
    }

    /// Gives a caller in this process the lease that [`Self::check_lease`] let it do without.
    pub(super) fn keep_lease(&self, state: &mut State, origin: &Origin<'_>) {
        if origin.keeps_lease && self.watchdog().is_some() {
            state.lease.get_or_insert_with(|| Lease {
                holder: origin.session.clone(),
                term: None,
            });
        }
    }

    pub(super) fn acquire(&self, session: &Session, ttl_s: Option<f64>) -> Result<Value, Error> {
        let mut state = self.enter(session);
        if let Some(lease) = state.lease.as_ref().filter(|it| it.holder != *session) {
            return Err(held_by(&lease.holder));
        }
        self.grant(&mut state, session, ttl_s.unwrap_or(DEFAULT_TTL_S))
    }

    pub(super) fn renew(&self, session: &Session, ttl_s: Option<f64>) -> Result<Value, Error> {
        let mut state = self.enter(session);
        let Some(lease) = state.lease.as_ref().filter(|it| it.holder == *session) else {
            let message = "this session's lease has ended; call session/acquire";
            return Err(Error::new(ErrorKind::NotLeased, message).with("reason", "lease_lost"));
        };
        let ttl_s = ttl_s.or(lease.term.as_ref().map(|term| term.ttl_s));
        self.grant(&mut state, session, ttl_s.unwrap_or(DEFAULT_TTL_S))
    }

    /// Frees the lease if it is this session's, and says who holds it now.
    pub(crate) fn release(&self, session: &Session) -> Option<Session> {
        let mut state = self.enter(session);
        state.lease.take_if(|lease| lease.holder == *session);
        state.lease.as_ref().map(|lease| lease.holder.clone())
    }

    fn grant(&self, state: &mut State, session: &Session, ttl_s: f64) -> Result<Value, Error> {
        if !(ttl_s > 0.0 && ttl_s <= LONGEST_TTL_S) {
            let message = format!("`ttl` must be above 0 and at most {LONGEST_TTL_S} seconds");
            let error = Error::new(ErrorKind::InvalidValue, message);
            return Err(error.with("min", 0).with("max", LONGEST_TTL_S));
        }
        let now = Instant::now();
        state.lease = Some(Lease {
            holder: session.clone(),
            term: Some(Term {
                ttl_s,
                expires: now + Duration::from_secs_f64(ttl_s),
                heard: now,
            }),
        });
        self.alarm.notify_all();
        Ok(json!({"holder": session, "ttl": ttl_s, "watchdog_s": self.watchdog_s()}))
    }
}

fn held_by(holder: &str) -> Error {
    let message = format!("session {holder} holds the lease; wait until it is released");
    Error::new(ErrorKind::NotLeased, message).with("holder", holder)
}
