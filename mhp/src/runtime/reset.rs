//! Lifting a latch, on a fresh proof or a person's word.

use std::sync::Arc;
use std::time::Duration;

use super::approvals::required;
use super::gate::check_state;
use super::receipts::Ending;
use super::state::State;
use super::{Origin, Runtime};
use crate::record::{Error, ErrorKind, Event, Operation, Receipt, StopReport};
use crate::sync::MutexGuard;

/// How long a reset waits for a stop to end, beyond the time that the instrument may wind down.
const HALT_PATIENCE: Duration = Duration::from_secs(5);

impl Runtime {
    pub(super) fn reset<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        origin: &Origin<'_>,
        draft: Arc<Receipt>,
        spend_approval: impl FnOnce(&mut State),
    ) -> Result<(), Error> {
        let patience = HALT_PATIENCE.saturating_add(self.instrument.stop_patience());
        let has_halted = self.wait(&mut state, Some(patience), |state| {
            state.halts == 0 && state.runs.iter().all(|run| run.is_live())
        });
        check_state(&state, origin, Operation::Reset)?;
        let mut verified = "nothing was latched".to_owned();
        if state.ledger.latch().is_some() {
            if !has_halted || !state.ledger.is_quiet() {
                let message = "an effect or its stop is still in flight; reset when it has ended";
                return Err(Error::new(ErrorKind::DeviceBusy, message));
            }
            let halt = state.repeat_halt();
            drop(state);
            let report = self.halt(halt);
            state = self.state.lock();
            // Another reset may still be sending its stop, or may have come first.
            if !self.wait(&mut state, Some(patience), |state| state.halts == 0) {
                let message = "another stop is under way; reset when it has ended";
                return Err(Error::new(ErrorKind::DeviceBusy, message));
            }
            check_state(&state, origin, Operation::Reset)?;
            if state.ledger.latch().is_some() {
                let lifted = self.while_live(|| {
                    verify(&state, &report, draft.approved)
                        .inspect(|verified| self.unlatch(&mut state, origin, verified))
                });
                verified = lifted.map_err(|why| {
                    let message =
                        format!("no reset can reopen the peer ({why}); start the device anew");
                    Error::new(ErrorKind::DeviceFault, message)
                })??;
            }
        }
        spend_approval(&mut state);
        drop(state);
        self.sweep_marker();
        let ending = Ending::done(verified.into());
        self.write_receipt(&mut self.state.lock(), draft, ending, None);
        Ok(())
    }

    fn unlatch(&self, state: &mut State, origin: &Origin<'_>, verified: &str) {
        state.ledger.release();
        (state.fault_reason, state.stop_error) = (None, None);
        // Requests that were sent behind this reset still run.
        state.void_before = origin.arrived;
        state.emit(|| Event::Reset {
            by: origin.session.clone(),
            verified: verified.to_owned(),
        });
    }
}

/// Says on what grounds the latch may be lifted.
fn verify(state: &State, report: &StopReport, approved: bool) -> Result<String, Error> {
    if report.stopped && state.ledger.proof().is_some() {
        return Ok("the instrument was observed to be stopped".to_owned());
    }
    let why = (report.stop_error.as_deref()).unwrap_or("it no longer stands");
    match approved {
        true => Ok(format!(
            "a person's word; there is no proof of a stop: {why}"
        )),
        false => Err(required(format!(
            "there is no proof of a stop ({why}); a person must check the instrument and approve \
             the reset"
        ))),
    }
}
