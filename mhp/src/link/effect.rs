//! A handler's effect on its link, in the states that every request has.

use std::time::Duration;

use super::loan::Exchanged;
use super::{Fault, Link, Permit};
use crate::record::{Error, Outcome};
use crate::request::{Advance, Control, Ending, Flight, Request, Yield};

/// An effect that a link of type `L` can carry.
pub trait Carried<L> {
    type Yields: Yield;

    /// Calls `Permit::admit` before anything leaves, and stays whole if that fails.
    fn carry(&mut self, link: &L, permit: &mut Permit<'_>) -> Result<Answer<Self, L>, Fault>;
}

type Answer<E, L> = <<E as Carried<L>>::Yields as Yield>::Output;

/// An effect on a link, before it is issued.
pub struct Effect<E>(pub(crate) E);

opaque_debug!(Effect<E>);

/// An effect on a link, once it is issued.
pub struct Exchange<Y: Yield>(Option<Advance<Y>>);

opaque_debug!(Exchange<Y: Yield>);

impl<L: Link, E: Carried<L>> Request<Control<L>> for Effect<E> {
    type Flight = Exchange<E::Yields>;

    fn send(mut self, control: &mut Control<L>) -> Result<Self::Flight, (Self, Error)> {
        let retired = |outcome, result| {
            Advance::Retired(Ending {
                outcome,
                result,
                receipt: None,
            })
        };
        let end = match control
            .right
            .cause(|link, permit| self.0.carry(link, permit))
        {
            Exchanged::NotSent(error) => return Err((self, error)),
            Exchanged::Done(answer) => retired(Outcome::Done, Ok(answer)),
            Exchanged::Rejected(error) => retired(Outcome::Refused, Err(error)),
            Exchanged::Unknown(error) => Advance::Fenced(error),
        };
        Ok(Exchange(Some(end)))
    }
}

impl<Y: Yield> Flight for Exchange<Y> {
    type Yields = Y;

    fn advance(&mut self, _: Option<Duration>) -> Advance<Y> {
        (self.0.take()).expect("a link's request has no way back from `Retired` or `Fenced`")
    }
}
