//! What the controlled client's policy adds: a peer that can be lost, and a stop with a deadline.

use std::time::Duration;

use super::Runtime;
use crate::link::Loan;
use crate::request::{Latch, Ticket};
use crate::sync::Instant;

impl Runtime {
    /// The link for one whole stop, with its deadline if it has one.
    pub(super) fn stop_loan(&self, due: Option<Instant>) -> Loan {
        Loan { due, ..self.loan() }
    }

    pub(super) fn stop_due(&self) -> Option<Instant> {
        Some(Instant::now() + self.instrument.stop_budget()?)
    }

    /// One observation. If it does not count, and nothing is in flight, one more stop and another.
    pub(super) fn observe_finitely(&self, due: Instant) -> Result<u64, String> {
        let epoch = self.state.lock().ledger.epoch();
        let first = self.observe_once(Some(due))?;
        let state = self.state.lock();
        if first.is_ok() || !state.ledger.is_quiet() || state.ledger.epoch() != epoch {
            return first;
        }
        drop(state);
        let sent = self.instrument.stop(self.stop_loan(Some(due)));
        self.state.lock().note_stop(&sent);
        self.observe_once(Some(due))?
    }

    /// Runs `commit` while the link's peer cannot be lost, or says that it has been.
    pub(super) fn while_live<T>(&self, commit: impl FnOnce() -> T) -> Result<T, String> {
        let (mut commit, mut done) = (Some(commit), None);
        (self.instrument).while_live(&mut || done = commit.take().map(|commit| commit()))?;
        done.ok_or_else(|| "the peer did not say that it is live".to_owned())
    }

    pub(super) fn retire_request(&self, ticket: Ticket, is_late_effect: bool) {
        let mut state = self.state.lock();
        state.ledger.outdate();
        if is_late_effect && state.ledger.latch().is_some() {
            let halt = state.repeat_halt();
            drop(state);
            self.halt(halt.behind(ticket));
        } else {
            state.ledger.settle(ticket);
            self.changed.notify_all();
        }
    }

    /// No stop could be sent. A running job ends by its own failure, which says more than a stop.
    pub(super) fn lose_peer(&self, why: &str) {
        let mut state = self.state.lock();
        if state.closed {
            return;
        }
        let reason = format!("the peer is lost for good: {why}");
        state.ledger.engage(Latch::Fault);
        state.ledger.cast_doubt(reason.clone());
        state.note_fault(reason);
        drop(state);
        _ = self.mark();
    }
}

/// `patience`, or what is left until `due` if that is less.
pub(super) fn until(due: Option<Instant>, patience: Duration) -> Duration {
    due.map_or(patience, |due| {
        patience.min(due.saturating_duration_since(Instant::now()))
    })
}
