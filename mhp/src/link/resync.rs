//! Gets a line back in step, by its `sync` query.

use std::marker::PhantomData;

use super::{Dialect, Fault, Wire};
use crate::sync::Instant;

/// Sends `sync`, and skips everything up to the last answer to it that is owed.
pub(super) fn get_in_step<D: Dialect>(wire: &mut Wire<'_, '_>) -> Result<(), Fault> {
    let Some(sync) = &wire.config().sync else {
        return Ok(());
    };
    let mut search = Search::<D> {
        deadline: Instant::now(),
        wire,
        sync,
        stray: None,
        dialect: PhantomData,
    };
    // A stale frame can derail a dialect's handshake, which then needs a second try.
    for _ in 0..2 {
        let is_known =
            search.wire.config().sync_reply.is_some() || search.wire.state().sync_answer.is_some();
        let answered = match is_known {
            true => search.ask().and_then(|heard| search.catch_up(heard)),
            false => search.learn(),
        }?;
        let mut state = search.wire.state();
        if answered && search.wire.is_current(&state) {
            state.sync_may_come_late |= std::mem::take(&mut state.syncs_owed) > 0;
            (state.in_step, state.unanswered_effect) = (true, false);
            return Ok(());
        }
        // Half a frame would spoil the next.
        let heard_part = (search.wire.connection.as_ref()).is_some_and(|open| open.discard());
        if heard_part && search.stray.is_none() {
            return Err(Fault::new(format_args!(
                "the instrument's answer to {sync:?} never ended; check the link's `eol` and `baud`"
            )));
        }
        if search.wire.missed_reply {
            break;
        }
    }
    Err(Fault::new(
        match (search.stray, &search.wire.config().sync_reply) {
            (Some(stray), Some(start)) => format!(
                "the instrument answered {sync:?} with {stray:?}, not {start:?}; check that it is the right one"
            ),
            (Some(stray), None) => format!(
                "the instrument's answer to {sync:?} changed, to {stray:?}; check that it is the right one, and the link's `echo`"
            ),
            (None, _) => format!(
                "the instrument did not answer {sync:?} within {:?}; check its power, cable and settings",
                search.wire.timeout
            ),
        },
    ))
}

struct Search<'w, 'a, 'p, D> {
    wire: &'w mut Wire<'a, 'p>,
    sync: &'a str,
    /// After this, an instrument that keeps talking is no longer listened to.
    deadline: Instant,
    /// The last frame that was no answer.
    stray: Option<String>,
    dialect: PhantomData<D>,
}

impl<D: Dialect> Search<'_, '_, '_, D> {
    /// Asks once, and gives the first frame that comes.
    fn ask(&mut self) -> Result<Option<String>, Fault> {
        self.wire.state().acks_owed = 0;
        self.wire.begin_round();
        let heard = D::query(self.wire, self.sync);
        self.deadline = Instant::now() + self.wire.timeout;
        match heard {
            Ok(reply) if self.wire.config().ack.as_ref() != Some(&reply) => Ok(Some(reply)),
            Err(_) if self.wire.missed_reply => Ok(None),
            Err(fault) if !self.wire.is_current(&self.wire.state()) => Err(fault),
            _ => self.listen(),
        }
    }

    /// The next frame that could be an answer.
    fn listen(&mut self) -> Result<Option<String>, Fault> {
        let config = self.wire.config();
        while Instant::now() < self.deadline {
            match self.wire.listen()? {
                Some(reply) if config.ack.as_ref() == Some(&reply) => {}
                Some(reply)
                    if config
                        .nak
                        .as_ref()
                        .is_some_and(|nak| reply.starts_with(nak)) => {}
                heard => return Ok(heard),
            }
        }
        Ok(None)
    }

    /// Reads on from `heard` until no answer is owed, and says whether any came.
    fn catch_up(&mut self, mut heard: Option<String>) -> Result<bool, Fault> {
        let mut answered = false;
        while let Some(reply) = heard {
            let state = self.wire.state();
            if state.is_sync_answer(self.wire.config(), &reply) {
                answered = true;
            } else {
                self.stray = Some(reply);
            }
            let is_level = answered && state.syncs_owed == 0;
            drop(state);
            heard = if is_level { None } else { self.listen()? };
        }
        Ok(answered)
    }

    /// Takes as the standard what a real instrument says twice running, so never its greeting.
    fn learn(&mut self) -> Result<bool, Fault> {
        let Some(mut answer) = self.ask()? else {
            return Ok(false);
        };
        let mut answers = 1;
        if !self.wire.channel.port.is_simulated() {
            let mut next = self.ask()?;
            while next.as_ref() != Some(&answer) {
                let Some(reply) = next else {
                    self.stray = Some(answer);
                    return Ok(false);
                };
                (answer, next) = (reply, self.listen()?);
            }
            answers += 1;
        }
        let mut state = self.wire.state();
        state.sync_answer = Some(answer.clone());
        state.syncs_owed = state.syncs_owed.saturating_sub(answers);
        drop(state);
        self.catch_up(Some(answer))
    }
}
