//! What a link asks of the runtime, and reports to it, while it carries an exchange.

use std::sync::Arc;

use super::Runtime;
use super::gate::overtaken;
use super::run::{Run, note_loss};
use crate::link::Lender;
use crate::record::{Error, Event};
use crate::request::{Latch, Settled, Ticket};

impl Lender for Runtime {
    fn admit(&self, serial: u64) -> Result<Ticket, Error> {
        let state = &mut *self.state.lock();
        let is_it = |run: &&mut Run| run.serial() == serial && run.is_live();
        let run = state.runs.iter_mut().find(is_it).ok_or_else(overtaken)?;
        let ticket = state.ledger.admit(run.epoch).ok_or_else(overtaken)?;
        run.in_flight += 1;
        Ok(ticket)
    }

    fn settle(&self, serial: u64, ticket: Ticket, settled: Settled, cause: Option<&Error>) {
        let mut state = self.state.lock();
        if let Some(run) = state.run_mut(serial) {
            run.in_flight -= 1;
            run.has_had_effect |= settled != Settled::NoEffect;
        }
        let halt = match cause.filter(|_| settled == Settled::Unknown) {
            Some(cause) => {
                note_loss(&mut state, serial, cause.clone());
                self.engage(&mut state, Latch::Fault)
            }
            None if state.ledger.overtook(&ticket) => state.repeat_halt(),
            None => return state.ledger.settle(ticket),
        };
        drop(state);
        self.halt(halt.behind(ticket));
    }

    fn hold(&self) -> Ticket {
        self.state.lock().ledger.hold()
    }

    fn retire(&self, ticket: Ticket, is_late_effect: bool) {
        self.retire_request(ticket, is_late_effect);
    }

    fn on_cancel(&self, serial: u64, wake: Box<dyn FnOnce() + Send>) {
        if let Some(run) = self.state.lock().run_mut(serial) {
            run.on_cancel = Some(wake);
        }
    }

    fn lose(&self, why: &str) {
        self.lose_peer(why);
    }

    fn cast_doubt(&self, why: String) {
        self.state.lock().ledger.cast_doubt(why);
    }

    fn instruct(&self, serial: u64, text: Option<&str>) {
        self.show_instruction(serial, text);
    }

    fn job_id(&self, serial: u64) -> Option<Arc<str>> {
        Some(self.state.lock().live_job(serial)?.id.clone())
    }

    fn announce(&self, text: &str) {
        let (text, job) = (text.to_owned(), None);
        self.state.lock().emit(|| Event::Instruction { text, job });
    }

    fn is_interrupted(&self, serial: u64) -> bool {
        self.state.lock().checkpoint(serial).is_err()
    }
}
