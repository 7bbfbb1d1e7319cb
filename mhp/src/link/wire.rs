//! One exchange's turn on a line.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::channel::{Channel, State};
use super::{Connection, Fault, LineConfig, Permit};
use crate::sync::{self, MutexGuard};

/// One exchange's exclusive use of a line, as a [`Dialect`](super::Dialect) gets it.
///
/// [`Dialect`](super::Dialect) has an example.
pub struct Wire<'a, 'p> {
    pub(super) channel: &'a Channel,
    pub(super) permit: &'a mut Permit<'p>,
    pub(super) connection: Option<Arc<dyn Connection>>,
    pub(super) timeout: Duration,
    /// What is sent now is the request itself, not the line's own housekeeping.
    pub(super) in_request: bool,
    /// The number of the last frame sent in this round.
    sent: Option<u64>,
    pub(super) has_heard: bool,
    pub(super) missed_reply: bool,
    /// The last frame sent was not `sync`, and a late answer to that may come first.
    skips_sync: bool,
}

opaque_debug!(Wire<'a, 'p>);

/// What came of waiting for a frame.
enum Heard {
    Nothing,
    Echo,
    Reply(String),
}

impl<'a, 'p> Wire<'a, 'p> {
    pub(super) fn take_turn(
        channel: &'a Channel,
        permit: &'a mut Permit<'p>,
        patience: Duration,
    ) -> Option<Self> {
        let state = channel.take_turn(permit.protective, patience)?;
        Some(Self {
            channel,
            permit,
            connection: state.connection.clone(),
            timeout: Duration::from_secs_f64(channel.config.timeout),
            in_request: false,
            sent: None,
            has_heard: false,
            missed_reply: false,
            skips_sync: false,
        })
    }

    /// The line's settings.
    pub fn config(&self) -> &'a LineConfig {
        &self.channel.config
    }

    /// Writes one frame.
    pub fn send(&mut self, text: &str) -> Result<(), Fault> {
        self.send_frames(&[text], false)
    }

    /// Writes `commands`, then `query`: in one write, unless the line awaits something between two
    /// frames. No command but the first can follow a stop.
    pub(super) fn send_together(
        &mut self,
        commands: &[&str],
        query: Option<&str>,
    ) -> Result<(), Fault> {
        let config = self.config();
        if config.ack.is_none() && !config.echo && config.pace == 0.0 {
            return self.send_frames(&[commands, query.as_slice()].concat(), false);
        }
        for (earlier, command) in commands.iter().enumerate() {
            let sent = self.send_frames(&[command], earlier > 0);
            match sent.and_then(|()| self.acknowledged()) {
                // A no to this one is not a no to those before it.
                Err(fault) if earlier > 0 => return Err(Fault::new(fault)),
                taken => taken?,
            }
        }
        query.map_or(Ok(()), |query| self.send(query))
    }

    fn send_frames(&mut self, texts: &[&str], yields_to_stop: bool) -> Result<(), Fault> {
        let cut = || Err(Fault::new("a stop cut into this exchange"));
        loop {
            let mut state = self.state();
            if yields_to_stop && state.unsettled_stop {
                return cut();
            } else if state.acks_owed > 0 {
                drop(state);
                if self.sent.is_some() {
                    return cut();
                }
                self.collect_ack()
                    .or_else(|fault| match fault.is_rejection() {
                        true => Ok(()),
                        false => Err(fault),
                    })?;
            } else if let Some(pause) = state.pause() {
                // Without the lock, so that a stop takes the next slot.
                drop(state);
                sync::sleep(pause);
            } else {
                return self.write(&mut state, texts);
            }
        }
    }

    /// Reads one frame. One that begins with the line's `nak` is [`Fault::rejected`].
    pub fn receive(&mut self) -> Result<String, Fault> {
        let config = self.config();
        let reply = loop {
            match self.listen()? {
                Some(reply) if self.skips_sync && self.state().is_sync_answer(config, &reply) => {}
                Some(reply) => break reply,
                None => return Err(self.miss()),
            }
        };
        if self.awaits_echo() {
            return Err(bad_echo(&reply));
        }
        self.has_heard = true;
        match &config.nak {
            Some(nak) if reply.starts_with(nak) => Err(Fault::rejected(format_args!(
                "the instrument refused: {reply:?}"
            ))),
            _ => Ok(reply),
        }
    }

    /// Reads a definite-length block of up to `most` bytes, and adds its payload to `into`, which
    /// an error leaves as it was.
    pub fn receive_block(&mut self, most: usize, into: &mut Vec<u8>) -> Result<(), Fault> {
        self.collect_echo()?;
        let kept = into.len();
        let heard = self.read(|connection, timeout| connection.receive_block(timeout, most, into));
        let heard = heard.and_then(|heard| heard.ok_or_else(|| self.miss()));
        self.has_heard |= heard.is_ok();
        heard.inspect_err(|_| into.truncate(kept))
    }

    /// Reads and checks what the line declares for a command: its `echo` and its `ack`.
    pub fn acknowledged(&mut self) -> Result<(), Fault> {
        let Some(ack) = &self.config().ack else {
            return self.collect_echo();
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
        let mut state = self.state();
        state.acks_owed = state.acks_owed.saturating_sub(1);
        result
    }

    /// The next frame that is no echo, or none in time.
    pub(super) fn listen(&mut self) -> Result<Option<String>, Fault> {
        loop {
            match self.hear()? {
                Heard::Nothing => return Ok(None),
                Heard::Echo => {}
                Heard::Reply(reply) => return Ok(Some(reply)),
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

    /// Starts a request, or one of the line's own questions, afresh.
    pub(super) fn begin_round(&mut self) {
        (self.sent, self.has_heard, self.missed_reply) = (None, false, false);
    }

    /// Notes what a round's end says about the replies that follow.
    pub(super) fn account(&self, fault: Option<&Fault>) {
        if fault.is_none() && !self.has_heard {
            return;
        }
        let mut state = self.state();
        if !self.is_current(&state) {
            return;
        }
        match fault.filter(|fault| !fault.is_rejection()) {
            None => state.unanswered_effect &= !self.has_heard,
            Some(fault) if self.sent.is_some() || self.missed_reply => {
                (self.channel).fall_out_of_step(&mut state, self.permit, fault);
            }
            Some(_) => {}
        }
    }

    /// The epoch check and the write are one step, under the lock that the stop's frames take.
    fn write(&mut self, state: &mut State, texts: &[&str]) -> Result<(), Fault> {
        let connection = (self.connection.as_ref())
            .filter(|_| self.is_current(state))
            .ok_or_else(|| Fault::new("the connection to the instrument was lost"))?;
        if self.in_request {
            self.permit.admit()?;
            texts.iter().for_each(|text| self.permit.note_frame(text));
            state.unanswered_effect |= self.permit.is_effect();
        }
        let is_sync = texts.iter().any(|text| self.channel.is_sync(text));
        if self.sent.is_none() || is_sync {
            self.skips_sync = state.sync_may_come_late && !is_sync;
        }
        let written = self.channel.write(state, &**connection, self.permit, texts);
        self.sent = Some(state.frames);
        written
    }

    fn hear(&mut self) -> Result<Heard, Fault> {
        let Some(frame) = self.read(|connection, timeout| connection.receive(timeout))? else {
            return Ok(Heard::Nothing);
        };
        let (config, state) = (self.config(), &mut *self.state());
        let reply = match without_echoes(state, &frame) {
            None => frame,
            Some("") if config.prompt.is_none() => return Ok(Heard::Echo),
            Some(rest) => rest.into(),
        };
        let reply = (self.channel.decode)(reply).map_err(Fault::new)?;
        if state.syncs_owed > 0 && state.is_sync_answer(config, &reply) {
            state.syncs_owed -= 1;
        }
        Ok(Heard::Reply(reply))
    }

    /// None if the time ran out. Any other failure ends the connection.
    fn read<T>(
        &mut self,
        receive: impl FnOnce(&dyn Connection, Duration) -> io::Result<T>,
    ) -> Result<Option<T>, Fault> {
        let connection = self.connection.as_deref();
        let error = match connection.map(|connection| receive(connection, self.timeout)) {
            Some(Ok(heard)) => return Ok(Some(heard).filter(|_| !self.permit.loses_reply())),
            Some(Err(error)) if error.kind() == io::ErrorKind::TimedOut => return Ok(None),
            Some(Err(error)) => error,
            None => io::ErrorKind::NotConnected.into(),
        };
        let state = &mut *self.state();
        if !self.is_current(state) {
            return Err(error.into());
        }
        let fault = self.channel.lose(state, self.permit, &error);
        // On a serial port, the rest of a garbled reply outlives the connection.
        if error.kind() == io::ErrorKind::InvalidData {
            self.channel.fall_out_of_step(state, self.permit, &fault);
        }
        Err(fault)
    }

    fn awaits_echo(&self) -> bool {
        let is_mine = |(frame, _): &(u64, String)| Some(*frame) == self.sent;
        self.config().echo && self.state().echoes_owed.iter().any(is_mine)
    }

    fn collect_echo(&mut self) -> Result<(), Fault> {
        while self.config().prompt.is_none() && self.awaits_echo() {
            match self.hear()? {
                Heard::Nothing => return Err(self.miss()),
                Heard::Echo => {}
                Heard::Reply(reply) => return Err(bad_echo(&reply)),
            }
        }
        Ok(())
    }

    fn miss(&mut self) -> Fault {
        self.missed_reply = true;
        Fault::new(format_args!("no reply within {:?}", self.timeout))
    }
}

impl Drop for Wire<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.account(Some(&Fault::new("the dialect panicked")));
        }
        self.channel.end_turn(self.state());
    }
}

/// What is left of `frame` after the echoes that it begins with. None if it begins with none.
fn without_echoes<'f>(state: &mut State, frame: &'f str) -> Option<&'f str> {
    const BREAKS: [char; 2] = ['\r', '\n'];
    let mut left = None;
    loop {
        let rest: &str = left.unwrap_or(frame);
        let (line, after) = rest.split_once(BREAKS).unwrap_or((rest, ""));
        let Some(at) = state.echoes_owed.iter().position(|(_, sent)| sent == line) else {
            return left;
        };
        state.echoes_owed.drain(..=at);
        left = Some(after.trim_start_matches(BREAKS));
    }
}

fn bad_echo(heard: &str) -> Fault {
    Fault::new(format_args!(
        "expected the instrument's echo, and heard {heard:?}; check the cable and the link's `echo`"
    ))
}
