//! What a handler does with a link that exchanges text.

use std::fmt::Display;
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::effect::Carried;
use super::{Effect, Fault, Link, Permit, Reader, Stopper, parse_reply};
use crate::request::{Control, Gives, Nothing, Unissued};
use crate::shape::Schema;

/// A link that templates, queries and commands work over.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not exchange text, so it cannot carry a query or a command",
    note = "say `link = Line` in `#[device(..)]`, or replace each template with a handler"
)]
pub trait TextLink: Link {
    /// Refuses text that could become a second command.
    #[doc(hidden)]
    fn check(&self, text: &str) -> Result<(), Fault>;

    #[doc(hidden)]
    fn ask<T>(
        &self,
        permit: &mut Permit<'_>,
        text: &str,
        timeout: Option<Duration>,
        parse: impl FnOnce(&str) -> Result<T, Fault>,
    ) -> Result<T, Fault>;

    #[doc(hidden)]
    fn tell(
        &self,
        permit: &mut Permit<'_>,
        text: &str,
        timeout: Option<Duration>,
    ) -> Result<(), Fault>;

    #[doc(hidden)]
    fn cut_in(&self, permit: &Permit<'_>, text: &str) -> Result<(), Fault>;
}

impl<L: TextLink> Reader<L> {
    /// Asks the instrument, and reads the reply as a `T`. A query is trusted to have no effect.
    pub fn query<T: Schema + DeserializeOwned>(&self, text: impl Display) -> Result<T, Fault> {
        self.query_with(&text.to_string(), None, typed)
    }

    pub(crate) fn query_with<T>(
        &self,
        text: &str,
        timeout: Option<Duration>,
        parse: impl FnOnce(&str) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.read(|link, permit| link.ask(permit, text, timeout, parse))
    }
}

impl<L: TextLink> Stopper<L> {
    /// Writes a command that stops the instrument, at once, between any other frames.
    pub fn command(&self, text: impl Display) -> Result<(), Fault> {
        self.link.cut_in(&self.permit(), &text.to_string())
    }
}

impl<L: TextLink> Control<L> {
    /// Prepares a command.
    pub fn command(
        self, // Go on with the `Control` that `run` gives back.
        text: impl Display,
    ) -> Unissued<Self, Effect<Command>> {
        self.rendered_command(text.to_string())
    }

    pub(crate) fn rendered_command(self, text: String) -> Unissued<Self, Effect<Command>> {
        let command = Command {
            text,
            timeout: None,
            parse: (),
        };
        Unissued::new(self, Effect(command))
    }
}

/// A command's text, and how its reply is read if it has one.
#[derive(Debug)]
pub struct Command<P = ()> {
    text: String,
    timeout: Option<Duration>,
    parse: P,
}

/// Reads a command's reply.
pub struct Parse<F>(F);

opaque_debug!(Parse<F>);

type Typed<T> = Parse<fn(&str) -> Result<T, Fault>>;

impl<L: TextLink> Unissued<Control<L>, Effect<Command>> {
    /// The command is answered, with a `T`.
    pub fn reply<T: Schema + DeserializeOwned>(
        self,
    ) -> Unissued<Control<L>, Effect<Command<Typed<T>>>> {
        self.reply_with(typed)
    }

    pub(crate) fn reply_with<T, F>(
        self,
        parse: F,
    ) -> Unissued<Control<L>, Effect<Command<Parse<F>>>>
    where
        F: Fn(&str) -> Result<T, Fault>,
    {
        let Command { text, timeout, .. } = self.request.0;
        let parse = Parse(parse);
        Unissued::new(
            self.holder,
            Effect(Command {
                text,
                timeout,
                parse,
            }),
        )
    }
}

impl<L: TextLink, P> Unissued<Control<L>, Effect<Command<P>>> {
    /// Waits this long for the instrument, in place of the link's timeout.
    pub fn timeout(mut self, timeout: impl Into<Option<Duration>>) -> Self {
        self.request.0.timeout = timeout.into();
        self
    }
}

impl<L: TextLink> Carried<L> for Command {
    type Yields = Nothing;

    fn carry(&mut self, link: &L, permit: &mut Permit<'_>) -> Result<(), Fault> {
        link.tell(permit, &self.text, self.timeout)
    }
}

impl<L: TextLink, T, F: Fn(&str) -> Result<T, Fault>> Carried<L> for Command<Parse<F>> {
    type Yields = Gives<T>;

    fn carry(&mut self, link: &L, permit: &mut Permit<'_>) -> Result<T, Fault> {
        link.ask(permit, &self.text, self.timeout, &self.parse.0)
    }
}

fn typed<T: Schema + DeserializeOwned>(reply: &str) -> Result<T, Fault> {
    Ok(serde_json::from_value(parse_reply(&T::shape(), reply)?)?)
}
