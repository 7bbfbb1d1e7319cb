//! A link that exchanges lines of text, and keeps each reply with its request.

use std::marker::PhantomData;
use std::time::Duration;

use super::wire::Channel;
use super::{Dialect, Fault, LineConfig, Link, Permit, Plain, Port, Reader, Setup, Stopper};
use super::{TextLink, Wire};
use crate::request::Target;
use crate::sync::{Condvar, Mutex};

/// The longest that an exchange waits behind others.
const TURN_PATIENCE: Duration = Duration::from_secs(120);
/// The longest that the stop's observation waits behind the exchange that is under way.
const STOP_PATIENCE: Duration = Duration::from_millis(300);
/// The most stray frames that are skipped to get back in step.
const MOST_STRAYS: usize = 1024;

/// A link that exchanges lines of text in dialect `D`.
///
/// After a timeout only `sync` is sent, the stop aside, until it is answered, so a late reply never
/// answers another query. Without `sync` the line reopens, and no later stop can be proved.
pub struct Line<D = Plain> {
    channel: Channel,
    dialect: PhantomData<fn() -> D>,
}

impl<D: Dialect> Line<D> {
    /// Runs `request` with the line open, in step and ours.
    pub(super) fn exchange<T>(
        &self,
        permit: &mut Permit<'_>,
        timeout: Option<Duration>,
        request: impl FnOnce(&mut Wire<'_, '_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let patience = if permit.protective {
            STOP_PATIENCE
        } else {
            TURN_PATIENCE
        };
        let mut wire = (self.channel.take_turn(permit, patience))
            .ok_or_else(|| Fault::new("the link is still waiting for an earlier reply"))?;
        let mut state = wire.state();
        wire.connection = Some(self.channel.connect(&mut state)?);
        let in_step = state.in_step;
        drop(state);
        if !in_step {
            Self::get_in_step(&mut wire)?;
        }
        wire.begin_request();
        wire.timeout = timeout.unwrap_or(wire.timeout);
        let result = request(&mut wire);
        Self::account(&wire, result.as_ref().err());
        result
    }

    /// Notes what an exchange's end says about the replies that follow.
    fn account(wire: &Wire<'_, '_>, fault: Option<&Fault>) {
        let mut state = wire.state();
        if !wire.is_current(&state) {
            return;
        }
        let Some(fault) = fault.filter(|fault| !fault.is_rejection()) else {
            state.unanswered_effect &= !wire.has_heard;
            return;
        };
        if !wire.has_sent && !wire.missed_reply {
            return;
        }
        if wire.channel.config.sync.is_some() {
            state.in_step = false;
        } else {
            (state.connection, state.unanswered_effect) = (None, false);
            wire.permit.cast_doubt(format!(
                "the link has no `sync` query, and a late reply could pass for an observation: {fault}"
            ));
        }
    }

    /// Sends `sync`, and skips everything up to the last answer to it that is owed.
    fn get_in_step(wire: &mut Wire<'_, '_>) -> Result<(), Fault> {
        let Some(sync) = &wire.channel.config.sync else {
            return Ok(());
        };
        let mut stray = None;
        // A stale frame can derail a dialect's handshake, which then needs a second try.
        for _ in 0..2 {
            let mut state = wire.state();
            state.acks_owed = 0;
            state.syncs_owed += 1;
            drop(state);
            (wire.has_sent, wire.missed_reply) = (false, false);
            let mut heard = match D::query(wire, sync) {
                Ok(reply) => Some(reply),
                Err(_) if wire.missed_reply => break,
                Err(fault) if !wire.is_current(&wire.state()) => return Err(fault),
                Err(_) => wire.listen()?,
            };
            let mut answered = false;
            for _ in 0..MOST_STRAYS {
                let Some(reply) = heard else { break };
                let mut state = wire.state();
                if state.is_sync_answer(&wire.channel.config, &reply) {
                    answered = true;
                    state.syncs_owed = state.syncs_owed.saturating_sub(1);
                } else {
                    stray = Some(reply);
                }
                let is_level = state.syncs_owed == 0;
                drop(state);
                heard = if is_level { None } else { wire.listen()? };
            }
            let mut state = wire.state();
            if answered && wire.is_current(&state) {
                state.sync_may_come_late |= std::mem::take(&mut state.syncs_owed) > 0;
                (state.in_step, state.unanswered_effect) = (true, false);
                return Ok(());
            }
        }
        Err(Fault::new(match stray {
            Some(stray) => format!(
                "the instrument answered {sync:?} with {stray:?}; check that it is the right one"
            ),
            None => format!(
                "the instrument did not answer {sync:?} within {:?}; check its power, cable and settings",
                wire.timeout
            ),
        }))
    }
}

impl<D: Dialect> TextLink for Line<D> {
    fn check(&self, text: &str) -> Result<(), Fault> {
        let separators = &self.channel.config.separators;
        match text
            .chars()
            .find(|c| c.is_control() || separators.contains(*c))
        {
            Some(found) => Err(Fault::invalid(format_args!(
                "{text:?} was not sent: its {found:?} could start a second command"
            ))),
            None => Ok(()),
        }
    }

    fn ask<T>(
        &self,
        permit: &mut Permit<'_>,
        text: &str,
        timeout: Option<Duration>,
        parse: impl FnOnce(&str) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.check(text)?;
        let is_effect = permit.is_effect();
        let reply = self.exchange(permit, timeout, |wire| match is_effect {
            true => D::command_with_reply(wire, text),
            false => D::query(wire, text),
        })?;
        parse(&reply).map_err(|fault| Fault::new(format_args!("the reply to {text:?}: {fault}")))
    }

    fn tell(
        &self,
        permit: &mut Permit<'_>,
        text: &str,
        timeout: Option<Duration>,
    ) -> Result<(), Fault> {
        self.check(text)?;
        self.exchange(permit, timeout, |wire| {
            D::command(wire, text)?;
            let config = &wire.channel.config;
            let Some(sync) = config.sync.as_ref().filter(|_| !wire.has_heard) else {
                return Ok(());
            };
            let reply = D::query(wire, sync);
            let mut state = wire.state();
            match reply {
                Ok(reply) if state.is_sync_answer(config, &reply) => Ok(()),
                unsettled => {
                    // Whatever came instead, the answer to `sync` is behind it.
                    state.syncs_owed += 1;
                    state.in_step = false;
                    let reply = unsettled?;
                    Err(Fault::new(format_args!(
                        "the instrument answered {text:?} with {reply:?}"
                    )))
                }
            }
        })
    }

    fn cut_in(&self, permit: &Permit<'_>, text: &str) -> Result<(), Fault> {
        self.check(text)?;
        self.channel.cut_in(permit, text)
    }
}

impl<D: Dialect> Target for Line<D> {
    type Right = Reader<Self>;
}

impl<D: Dialect> Link for Line<D> {
    type Transport = Box<dyn Port>;
    const BLOCKS: &[&str] = &["serial", "scpi", "link"];

    fn build(setup: Setup, port: Option<Box<dyn Port>>) -> Result<Self, String> {
        let mut config: LineConfig = setup.parse()?;
        D::configure(&mut config);
        let channel = Channel {
            timeout: (Duration::try_from_secs_f64(config.timeout).ok())
                .filter(|timeout| !timeout.is_zero() && *timeout <= TURN_PATIENCE)
                .ok_or("the link's `timeout` must be above 0 and at most 120 seconds")?,
            port: port.ok_or("this driver's line has no port; give it one with `.link(..)`")?,
            config,
            state: Mutex::default(),
            turn_ended: Condvar::new(),
        };
        Ok(Self {
            channel,
            dialect: PhantomData,
        })
    }

    fn is_connected(&self) -> bool {
        self.channel.state.lock().connection.is_some()
    }

    fn is_simulated(&self) -> bool {
        self.channel.port.is_simulated()
    }

    fn confirm_stop(stopper: &Stopper<Self>) -> Result<(), Fault> {
        let mut permit = stopper.permit();
        let Some(mut wire) = stopper.link.channel.take_turn(&mut permit, Duration::ZERO) else {
            return Ok(());
        };
        let is_owed = |wire: &Wire<'_, '_>| {
            let state = wire.state();
            state.in_step && state.acks_owed > 0
        };
        let mut verdict = Ok(());
        while is_owed(&wire) {
            let ack = wire.collect_ack();
            Self::account(&wire, ack.as_ref().err());
            verdict = verdict.and(ack);
        }
        verdict
    }
}
