//! One exchange's turn on a line.
//!
//! An instrument answers in order, so one exchange at a time listens. The stop never waits for
//! that turn: its frames cut in, and their acknowledgements are collected by whoever is next.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::{Connection, Fault, LineConfig, Permit, Port};
use crate::sync::{Condvar, Instant, Mutex, MutexGuard};

/// The part of a line that does not depend on its dialect.
pub(super) struct Channel {
    pub(super) config: LineConfig,
    pub(super) timeout: Duration,
    pub(super) port: Box<dyn Port>,
    /// Held while a frame is written, and never while one is awaited.
    pub(super) state: Mutex<State>,
    pub(super) turn_ended: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) connection: Option<Arc<dyn Connection>>,
    turn_taken: bool,
    stops_waiting: usize,
    /// Acknowledgements of frames that cut in, still to be read.
    pub(super) acks_owed: usize,
    /// Sync queries that were sent and not answered.
    pub(super) syncs_owed: usize,
    /// The next reply is known to answer the next request.
    pub(super) in_step: bool,
    sync_answer: Option<String>,
    /// An answer to `sync` was given up on.
    pub(super) sync_may_come_late: bool,
    /// An effect was written, and nothing has been heard since.
    pub(super) unanswered_effect: bool,
}

/// One exchange's exclusive use of a line, as a [`Dialect`](super::Dialect) gets it.
pub struct Wire<'a, 'p> {
    pub(super) channel: &'a Channel,
    pub(super) permit: &'a mut Permit<'p>,
    pub(super) connection: Option<Arc<dyn Connection>>,
    pub(super) timeout: Duration,
    /// What is sent now is the request itself, not the line's own housekeeping.
    in_request: bool,
    pub(super) has_sent: bool,
    pub(super) has_heard: bool,
    pub(super) missed_reply: bool,
    /// The last frame sent was not `sync`, and a late answer to that may come first.
    skips_sync: bool,
}

impl State {
    pub(super) fn is_sync_answer(&mut self, config: &LineConfig, reply: &str) -> bool {
        match &config.sync_reply {
            Some(start) => reply.starts_with(start),
            None if config.ack.as_deref() == Some(reply) => false,
            None => self.sync_answer.get_or_insert_with(|| reply.into()) == reply,
        }
    }
}

impl Channel {
    /// Waits for the turn. The stop's observations go first.
    pub(super) fn take_turn<'a, 'p>(
        &'a self,
        permit: &'a mut Permit<'p>,
        patience: Duration,
    ) -> Option<Wire<'a, 'p>> {
        let mut state = self.state.lock();
        let protective = permit.protective;
        let must_wait =
            |state: &State| state.turn_taken || (!protective && state.stops_waiting > 0);
        if must_wait(&state) {
            let deadline = Instant::now() + patience;
            state.stops_waiting += usize::from(protective);
            while must_wait(&state) && !self.turn_ended.wait_until(&mut state, deadline).timed_out()
            {
            }
            state.stops_waiting -= usize::from(protective);
            if must_wait(&state) {
                self.turn_ended.notify_all();
                return None;
            }
        }
        state.turn_taken = true;
        Some(Wire {
            channel: self,
            permit,
            connection: state.connection.clone(),
            timeout: self.timeout,
            in_request: false,
            has_sent: false,
            has_heard: false,
            missed_reply: false,
            skips_sync: false,
        })
    }

    /// Writes a stop's frame now, whoever has the turn.
    pub(super) fn cut_in(&self, permit: &Permit<'_>, text: &str) -> Result<(), Fault> {
        let mut state = self.state.lock();
        let was_open = state.connection.is_some();
        let write = |state: &mut State| {
            let sent = self.connect(state)?.send(text);
            sent.map_err(|error| self.lose(state, permit, &error))
        };
        // The connection may have died unnoticed, and a stop may be repeated.
        write(&mut state).or_else(|fault| {
            if was_open {
                write(&mut state)
            } else {
                Err(fault)
            }
        })?;
        state.acks_owed += usize::from(self.config.ack.is_some());
        Ok(())
    }

    pub(super) fn connect(&self, state: &mut State) -> Result<Arc<dyn Connection>, Fault> {
        if let Some(connection) = &state.connection {
            return Ok(connection.clone());
        }
        let connection = self.port.open(&self.config)?;
        state.in_step = self.config.sync.is_none();
        (state.acks_owed, state.syncs_owed, state.sync_may_come_late) = (0, 0, false);
        Ok(state.connection.insert(connection).clone())
    }

    /// Closes the connection. An effect that it carried may still be in the instrument's buffer.
    pub(super) fn lose(&self, state: &mut State, permit: &Permit<'_>, error: &io::Error) -> Fault {
        state.connection = None;
        if std::mem::take(&mut state.unanswered_effect) {
            permit.cast_doubt(format!(
                "the connection was lost with a command unanswered, which may yet run: {error}"
            ));
        }
        Fault::new(format_args!(
            "the connection to the instrument was lost: {error}"
        ))
    }
}

impl<'a> Wire<'a, '_> {
    /// Writes one frame.
    pub fn send(&mut self, text: &str) -> Result<(), Fault> {
        let mut state = self.channel.state.lock();
        while state.acks_owed > 0 {
            if self.has_sent {
                return Err(Fault::new("a stop cut into this exchange"));
            }
            drop(state);
            match self.collect_ack() {
                Err(fault) if !fault.is_rejection() => return Err(fault),
                _ => state = self.channel.state.lock(),
            }
        }
        self.write(&mut state, text)
    }

    /// Reads one frame. One that begins with the line's `nak` is [`Fault::rejected`].
    pub fn receive(&mut self) -> Result<String, Fault> {
        let config = &self.channel.config;
        let reply = loop {
            match self.listen()? {
                Some(reply) if self.skips_sync && self.state().is_sync_answer(config, &reply) => {}
                Some(reply) => break reply,
                None => {
                    self.missed_reply = true;
                    let timeout = self.timeout;
                    return Err(Fault::new(format_args!("no reply within {timeout:?}")));
                }
            }
        };
        self.has_heard = true;
        match &config.nak {
            Some(nak) if reply.starts_with(nak) => Err(Fault::rejected(format_args!(
                "the instrument refused: {reply:?}"
            ))),
            _ => Ok(reply),
        }
    }

    /// Reads and checks the acknowledgement, if the line declares an `ack`.
    pub fn acknowledged(&mut self) -> Result<(), Fault> {
        let Some(ack) = &self.channel.config.ack else {
            return Ok(());
        };
        match self.receive()? {
            reply if reply == *ack => Ok(()),
            reply => Err(Fault::new(format_args!(
                "expected {ack:?}, and heard {reply:?}"
            ))),
        }
    }

    pub(super) fn collect_ack(&mut self) -> Result<(), Fault> {
        let result = self.acknowledged();
        self.has_heard = false;
        // Whatever came instead of it, the replies may have shifted.
        self.missed_reply |= result.as_ref().is_err_and(|fault| !fault.is_rejection());
        let mut state = self.channel.state.lock();
        state.acks_owed = state.acks_owed.saturating_sub(1);
        result
    }

    /// The epoch check and the write are one step, under the lock that the stop's frames take.
    fn write(&mut self, state: &mut State, text: &str) -> Result<(), Fault> {
        let connection = (self.connection.as_ref())
            .filter(|_| self.is_current(state))
            .ok_or_else(|| Fault::new("the connection to the instrument was lost"))?;
        if self.in_request {
            self.permit.admit()?;
            state.unanswered_effect |= self.permit.is_effect();
        }
        if !self.has_sent || self.channel.config.sync.as_deref() == Some(text) {
            self.skips_sync =
                state.sync_may_come_late && self.channel.config.sync.as_deref() != Some(text);
        }
        self.has_sent = true;
        (connection.send(text)).map_err(|error| self.channel.lose(state, self.permit, &error))
    }

    /// The next frame, or none in time.
    pub(super) fn listen(&mut self) -> Result<Option<String>, Fault> {
        let connection = self.connection.as_ref();
        let heard = connection.map_or(Err(io::ErrorKind::NotConnected.into()), |connection| {
            connection.receive(self.timeout)
        });
        match heard {
            Ok(reply) => Ok(Some(reply)),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Ok(None),
            Err(error) => {
                let mut state = self.channel.state.lock();
                Err(match self.is_current(&state) {
                    true => self.channel.lose(&mut state, self.permit, &error),
                    false => error.into(),
                })
            }
        }
    }

    pub(super) fn state(&self) -> MutexGuard<'a, State> {
        self.channel.state.lock()
    }

    /// A stop that finds the connection dead opens another.
    pub(super) fn is_current(&self, state: &State) -> bool {
        (self.connection.as_ref().zip(state.connection.as_ref()))
            .is_some_and(|(mine, current)| Arc::ptr_eq(mine, current))
    }

    pub(super) fn begin_request(&mut self) {
        (self.has_sent, self.has_heard, self.missed_reply) = (false, false, false);
        self.in_request = true;
    }
}

impl Drop for Wire<'_, '_> {
    fn drop(&mut self) {
        let mut state = self.state();
        state.turn_taken = false;
        state.in_step &= !std::thread::panicking();
        self.channel.turn_ended.notify_all();
    }
}
