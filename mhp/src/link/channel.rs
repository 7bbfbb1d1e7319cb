//! What all of a line's exchanges share.
//!
//! An instrument answers in order, so one exchange at a time listens. The stop never waits for
//! that turn: its frames cut in, and their acknowledgements are collected by whoever is next.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::{Connection, Dialect, Fault, LineConfig, Permit, Port};
use crate::sync::atomic::{AtomicBool, Ordering::Relaxed};
use crate::sync::{self, Condvar, Instant, Mutex, MutexGuard};

/// The most echoes that are awaited. Older ones are given up on.
const MOST_ECHOES: usize = 64;

/// The part of a line that is not generic over its dialect.
pub(super) struct Channel {
    pub(super) config: LineConfig,
    pub(super) port: Box<dyn Port>,
    encode: fn(&str) -> Cow<'_, str>,
    pub(super) decode: fn(String) -> Result<String, Fault>,
    /// Held while the port is opened or a frame is written, and never while one is awaited.
    pub(super) state: Mutex<State>,
    turn_ended: Condvar,
    /// Answers without the lock.
    connected: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) connection: Option<Arc<dyn Connection>>,
    turn_taken: bool,
    stops_waiting: usize,
    /// Counts the frames that were written.
    pub(super) frames: u64,
    /// When the line's `pace` lets the next frame go.
    next_frame_at: Option<Instant>,
    /// Frames whose echo is still to be read, each with its number.
    pub(super) echoes_owed: VecDeque<(u64, String)>,
    /// Acknowledgements of frames that cut in, still to be read.
    pub(super) acks_owed: usize,
    /// A frame cut in, and nothing declared says whether the instrument will answer it.
    pub(super) unsettled_stop: bool,
    /// Sync queries that were sent and not answered.
    pub(super) syncs_owed: usize,
    /// The next reply is known to answer the next request.
    pub(super) in_step: bool,
    /// What `sync` was answered with at first, if no `sync_reply` is declared.
    pub(super) sync_answer: Option<String>,
    /// An answer to `sync` was given up on.
    pub(super) sync_may_come_late: bool,
    /// An effect was written, and nothing has been heard since.
    pub(super) unanswered_effect: bool,
    /// The run that last emptied the instrument's error queue, if the line has kept in step since.
    pub(super) errors_read_by: Option<u64>,
}

impl State {
    pub(super) fn is_sync_answer(&self, config: &LineConfig, reply: &str) -> bool {
        match &config.sync_reply {
            Some(start) => reply.starts_with(start),
            None => self.sync_answer.as_deref() == Some(reply),
        }
    }

    /// How long the next frame must still wait.
    pub(super) fn pause(&self) -> Option<Duration> {
        self.next_frame_at?.checked_duration_since(Instant::now())
    }
}

impl Channel {
    pub(super) fn new<D: Dialect>(config: LineConfig, port: Box<dyn Port>) -> Self {
        Self {
            config,
            port,
            encode: D::encode,
            decode: D::decode,
            state: Mutex::default(),
            turn_ended: Condvar::new(),
            connected: AtomicBool::new(false),
        }
    }

    pub(super) fn is_connected(&self) -> bool {
        self.connected.load(Relaxed)
    }

    pub(super) fn is_sync(&self, text: &str) -> bool {
        (self.config.sync.as_ref()).is_some_and(|sync| sync.eq_ignore_ascii_case(text))
    }

    /// Waits for the turn. The stop's observations go first.
    pub(super) fn take_turn(
        &self,
        protective: bool,
        patience: Duration,
    ) -> Option<MutexGuard<'_, State>> {
        let mut state = self.state.lock();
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
        Some(state)
    }

    /// Hands the lock straight to a waiter, or a thread that asks in a loop would starve it.
    pub(super) fn end_turn(&self, mut state: MutexGuard<'_, State>) {
        state.turn_taken = false;
        self.turn_ended.notify_all();
        MutexGuard::unlock_fair(state);
    }

    /// Writes a stop's frame now, whoever has the turn.
    pub(super) fn cut_in(&self, permit: &Permit<'_>, text: &str) -> Result<(), Fault> {
        let state = &mut *self.state.lock();
        if !state.turn_taken {
            self.notice_hangup(state, permit);
        }
        let mut write = || {
            let was_open = state.connection.is_some();
            let connection = self.connect(state).map_err(|fault| (fault, false))?;
            if let Some(pause) = state.pause() {
                sync::sleep(pause);
            }
            (self.write(state, &*connection, permit, &[text])).map_err(|fault| (fault, was_open))
        };
        match write() {
            // The connection had died unnoticed, and a stop may be repeated.
            Err((_, true)) => write(),
            result => result,
        }
        .map_err(|(fault, _)| fault)?;
        match self.config.ack {
            Some(_) => state.acks_owed += 1,
            None => state.unsettled_stop = true,
        }
        Ok(())
    }

    /// Readies the line for the exchange that has just taken the turn.
    pub(super) fn prepare(
        &self,
        state: &mut State,
        permit: &Permit<'_>,
    ) -> Result<Arc<dyn Connection>, Fault> {
        self.notice_hangup(state, permit);
        let connection = self.connect(state)?;
        let expects_nothing = state.in_step && state.acks_owed == 0 && state.echoes_owed.is_empty();
        let heard_stray = expects_nothing && connection.discard();
        let stop_may_answer = std::mem::take(&mut state.unsettled_stop);
        state.in_step &= self.config.sync.is_none() || !(heard_stray || stop_may_answer);
        Ok(connection)
    }

    pub(super) fn write(
        &self,
        state: &mut State,
        connection: &dyn Connection,
        permit: &Permit<'_>,
        texts: &[&str],
    ) -> Result<(), Fault> {
        for &text in texts {
            state.frames += 1;
            state.syncs_owed += usize::from(self.is_sync(text));
            if self.config.echo {
                if state.echoes_owed.len() == MOST_ECHOES {
                    state.echoes_owed.pop_front();
                }
                state
                    .echoes_owed
                    .push_back((state.frames, (self.encode)(text).into()));
            }
        }
        let sent = self.send_encoded(connection, texts);
        if self.config.pace > 0.0 {
            state.next_frame_at = Some(Instant::now() + Duration::from_secs_f64(self.config.pace));
        }
        sent.map_err(|error| self.lose(state, permit, &error))
    }

    fn send_encoded(&self, connection: &dyn Connection, texts: &[&str]) -> io::Result<()> {
        // Most dialects change nothing, and pay for no copy.
        if texts.iter().all(|text| (self.encode)(text) == *text) {
            return connection.send_all(texts);
        }
        let frames: Vec<_> = texts.iter().map(|text| (self.encode)(text)).collect();
        connection.send_all(&frames.iter().map(|frame| &**frame).collect::<Vec<_>>())
    }

    /// Closes the connection. An effect that it carried may still be in the instrument's buffer.
    pub(super) fn lose(&self, state: &mut State, permit: &Permit<'_>, error: &io::Error) -> Fault {
        if state.unanswered_effect {
            permit.cast_doubt(format!(
                "the connection was lost with a command unanswered, which may yet run: {error}"
            ));
        }
        self.close(state);
        match error.kind() {
            io::ErrorKind::InvalidData => Fault::new(error),
            _ => Fault::new(format_args!(
                "the connection to the instrument was lost: {error}"
            )),
        }
    }

    /// The next reply may answer an earlier request.
    pub(super) fn fall_out_of_step(&self, state: &mut State, permit: &Permit<'_>, why: &Fault) {
        if self.config.sync.is_some() {
            state.in_step = false;
        } else {
            self.close(state);
            permit.cast_doubt(format!(
                "the link has no `sync` query, and a late reply could pass for an observation: {why}"
            ));
        }
    }

    /// Instruments drop idle connections, and the first write to one would seem to succeed.
    fn notice_hangup(&self, state: &mut State, permit: &Permit<'_>) {
        if let Some(Err(error)) = state.connection.as_ref().map(|open| open.poll()) {
            self.lose(state, permit, &error);
        }
    }

    fn connect(&self, state: &mut State) -> Result<Arc<dyn Connection>, Fault> {
        if let Some(connection) = &state.connection {
            return Ok(connection.clone());
        }
        let connection = self.port.open(&self.config)?;
        state.in_step = self.config.sync.is_none();
        (state.acks_owed, state.syncs_owed, state.sync_may_come_late) = (0, 0, false);
        state.echoes_owed.clear();
        self.connected.store(true, Relaxed);
        Ok(state.connection.insert(connection).clone())
    }

    fn close(&self, state: &mut State) {
        if let Some(connection) = state.connection.take() {
            connection.close();
        }
        state.unanswered_effect = false;
        self.connected.store(false, Relaxed);
    }
}
