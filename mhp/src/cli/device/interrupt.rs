//! Ctrl-C, and the other signals to end, while an effect may be under way.

use std::process;
use std::sync::Arc;

use super::effect::unknown;
use super::report::{Exit, tell};
use crate::os::process::on_each_termination;
use crate::record::{Error, ErrorKind};
use crate::sync::Mutex;

pub(super) struct Interrupts(Arc<Mutex<State>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Nothing is under way, so the process can just end.
    Allowed,
    Deferred,
    Come,
}

impl Interrupts {
    pub(super) fn catch(as_json: bool) -> Self {
        let interrupts = Self(Arc::new(Mutex::new(State::Allowed)));
        let state = interrupts.0.clone();
        // Where signals cannot be caught, they end the process as ever.
        _ = on_each_termination(move || {
            // Held to the exit, so that nothing is sent meanwhile.
            let mut state = state.lock();
            match std::mem::replace(&mut *state, State::Come) {
                State::Allowed => process::exit(Exit::Interrupted as i32),
                State::Deferred => {
                    tell("\nwaiting for the outcome; Ctrl-C again leaves without it")
                }
                State::Come => {
                    let message = "left before the request ended, so it may still be running";
                    _ = unknown(&Error::new(ErrorKind::Failed, message)).print(as_json);
                    process::exit(Exit::Unknown as i32)
                }
            }
        });
        interrupts
    }

    /// Something is about to be sent, and its outcome is worth waiting for.
    pub(super) fn defer(&self) {
        *self.0.lock() = State::Deferred;
    }

    /// Nothing is under way any more. Says whether an interrupt came while something was.
    pub(super) fn allow(&self) -> bool {
        std::mem::replace(&mut *self.0.lock(), State::Allowed) == State::Come
    }

    pub(super) fn has_come(&self) -> bool {
        *self.0.lock() == State::Come
    }
}
