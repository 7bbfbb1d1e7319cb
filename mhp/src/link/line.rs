//! A link that exchanges lines of text, and keeps each reply with its request.

use std::fmt::Display;
use std::marker::PhantomData;
use std::time::Duration;

use super::address::Address;
use super::channel::Channel;
use super::config::LONGEST_TIMEOUT;
use super::resync::get_in_step;
use super::{Dialect, Fault, LineConfig, Link, Permit, Plain, Port, Reader, Setup, Stopper};
use super::{TextLink, Wire};
use crate::request::Target;

/// The longest that the stop's observation waits behind the exchange that is under way.
const STOP_PATIENCE: Duration = Duration::from_millis(300);
/// The longest that one command can be given, so that its deadline is a time that exists.
const LONGEST_COMMAND: Duration = Duration::from_secs(365 * 24 * 3600);

/// A link that exchanges lines of text in dialect `D`, over TCP or a serial port.
///
/// After a timeout only `sync` is sent, the stop aside, until it is answered, so a late reply never
/// answers another query. Without `sync` the line reopens, and no later stop can be proved.
/// [`LineConfig`] lists its settings.
///
/// [`link`](crate::link) has an example.
pub struct Line<D = Plain> {
    channel: Channel,
    dialect: PhantomData<fn() -> D>,
}

opaque_debug!(Line<D>);

impl<D: Dialect> Line<D> {
    /// Runs `request`, which sends `text`, with the line open, in step and ours.
    fn exchange<T>(
        &self,
        permit: &mut Permit<'_>,
        text: &str,
        timeout: Option<Duration>,
        request: impl FnOnce(&mut Wire<'_, '_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.check(text)?;
        self.take_turn(permit, timeout, D::before_command, request)
    }

    /// An effect's `request` comes after `before`.
    pub(super) fn take_turn<T>(
        &self,
        permit: &mut Permit<'_>,
        timeout: Option<Duration>,
        before: impl FnOnce(&mut Wire<'_, '_>) -> Result<(), Fault>,
        request: impl FnOnce(&mut Wire<'_, '_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let patience = if permit.protective {
            STOP_PATIENCE
        } else {
            LONGEST_TIMEOUT
        };
        let mut wire = Wire::take_turn(&self.channel, permit, patience)
            .ok_or_else(|| Fault::new("the link is still waiting for an earlier reply"))?;
        let mut state = wire.state();
        wire.connection = Some(self.channel.prepare(&mut state, wire.permit)?);
        let in_step = state.in_step;
        drop(state);
        if !in_step {
            wire.state().errors_read_by = None;
            get_in_step::<D>(&mut wire)?;
        }
        if wire.permit.is_effect() {
            round(&mut wire, before)?;
        }
        wire.in_request = true;
        wire.timeout = timeout.map_or(wire.timeout, |timeout| timeout.min(LONGEST_COMMAND));
        round(&mut wire, request).map_err(|fault| {
            match fault.is_rejection() && wire.state().unsettled_stop {
                // The refusal may be the stop's.
                true => Fault::new(fault),
                false => fault,
            }
        })
    }
}

fn round<T>(
    wire: &mut Wire<'_, '_>,
    converse: impl FnOnce(&mut Wire<'_, '_>) -> Result<T, Fault>,
) -> Result<T, Fault> {
    wire.begin_round();
    let result = converse(wire);
    wire.account(result.as_ref().err());
    result
}

/// Learns that a command which got no reply has been taken: `sync` is answered only after it.
pub(super) fn settle<D: Dialect>(wire: &mut Wire<'_, '_>, text: &str) -> Result<(), Fault> {
    let config = wire.config();
    let Some(sync) = config.sync.as_ref().filter(|_| !wire.has_heard) else {
        return Ok(());
    };
    let reply = D::query(wire, sync);
    let mut state = wire.state();
    match reply {
        Ok(reply) if state.is_sync_answer(config, &reply) => Ok(()),
        unsettled => {
            // Whatever came instead, the answer to `sync` is behind it.
            state.in_step = false;
            let reply = unsettled?;
            Err(Fault::new(format_args!(
                "the instrument answered {text:?} with {reply:?}; if that is its way, declare the link's `ack` or `nak`"
            )))
        }
    }
}

impl<D: Dialect> Reader<Line<D>> {
    /// Asks for a definite-length block (`#3120...`) of up to `most` bytes, and gives its payload.
    ///
    /// The payload is read by its length, straight into the result. The link's timeout bounds each
    /// silence, not the whole transfer.
    pub fn query_block(&self, text: impl Display, most: usize) -> Result<Vec<u8>, Fault> {
        let mut payload = Vec::new();
        self.query_block_into(text, most, &mut payload)?;
        Ok(payload)
    }

    /// As [`query_block`](Self::query_block), but adds the payload to `into`, so that a capture
    /// which comes in several blocks is never copied. An error leaves `into` as it was.
    pub fn query_block_into(
        &self,
        text: impl Display,
        most: usize,
        into: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let text = text.to_string();
        self.read(|line, permit| {
            line.exchange(permit, &text, None, |wire| {
                wire.send(&text)?;
                wire.receive_block(most, into)
            })
        })
    }
}

impl<D: Dialect> TextLink for Line<D> {
    fn check(&self, text: &str) -> Result<(), Fault> {
        match self.channel.config.breach(text) {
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
        self.exchange(permit, text, timeout, |wire| {
            let reply = match wire.permit.is_effect() {
                true => D::command_with_reply(wire, text),
                false => D::query(wire, text),
            }?;
            let parsed = parse(&reply);
            // A reply that makes no sense may be a stray, with the true one behind it.
            if parsed.is_err() && wire.config().sync.is_some() {
                wire.state().in_step = false;
            }
            Ok(parsed)
        })?
        .map_err(|fault| Fault::new(format_args!("the reply to {text:?}: {fault}")))
    }

    fn tell(
        &self,
        permit: &mut Permit<'_>,
        text: &str,
        timeout: Option<Duration>,
    ) -> Result<(), Fault> {
        self.exchange(permit, text, timeout, |wire| {
            D::command(wire, text)?;
            settle::<D>(wire, text)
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
    const BLOCKS: &[&str] = &["serial", "scpi", "tcp", "link"];

    fn build(setup: Setup, port: Option<Box<dyn Port>>) -> Result<Self, String> {
        let mut config = LineConfig::load(setup, D::configure)?;
        let port = match port {
            Some(port) => port,
            None => Address::parse(config.address.as_deref())?.into(),
        };
        if port.is_simulated() {
            // A simulator hears commands and gives replies, with none of the wire's habits.
            (config.echo, config.prompt, config.pace) = (false, None, 0.0);
        }
        if config.prompt.is_some() {
            config.ack.get_or_insert_default();
        }
        Ok(Self {
            channel: Channel::new::<D>(config, port),
            dialect: PhantomData,
        })
    }

    fn is_connected(&self) -> bool {
        self.channel.is_connected()
    }

    fn reach(line: &Reader<Self>) -> Result<(), Fault> {
        line.read(|line, permit| line.exchange(permit, "", None, |_| Ok(())))
    }

    fn is_simulated(&self) -> bool {
        self.channel.port.is_simulated()
    }

    fn confirm_stop(stopper: &Stopper<Self>) -> Result<(), Fault> {
        let mut permit = stopper.permit();
        let channel = &stopper.link.channel;
        let Some(mut wire) = Wire::take_turn(channel, &mut permit, Duration::ZERO) else {
            return Ok(());
        };
        let is_owed = |wire: &Wire<'_, '_>| {
            let state = wire.state();
            wire.is_current(&state) && state.in_step && state.acks_owed > 0
        };
        let mut verdict = Ok(());
        while is_owed(&wire) {
            verdict = verdict.and(round(&mut wire, |wire| wire.collect_ack()));
        }
        verdict
    }
}
