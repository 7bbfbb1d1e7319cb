//! What the states ask of a device or a link. No other crate can name these traits.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use crate::record::{Error, Outcome, Receipt};

/// Something that effects are caused on.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a device nor a link",
    note = "add `#[derive(mhp::Device)]` to it"
)]
pub trait Target: 'static {
    /// What a `Control` of it holds.
    type Right: Send + Sync;
}

/// An effect that has not left, for a holder `H`.
pub trait Request<H>: Sized {
    /// What is kept of it once it has left. It must not be enough to send it again.
    type Flight: Flight;

    /// The caller's thread has nothing else to do, so it may do the work.
    fn will_be_awaited(&mut self) {}

    /// Gives the request back only if provably nothing happened.
    fn send(self, holder: &mut H) -> Result<Self::Flight, (Self, Error)>;
}

/// An effect that may have left.
pub trait Flight {
    /// What it gives when it is done.
    type Yields: Yield;

    /// Learns what it can, waiting no longer than `patience`. Never sends the effect.
    fn advance(&mut self, patience: Option<Duration>) -> Advance<Self::Yields>;
}

pub enum Advance<Y: Yield> {
    Running,
    Retired(Ending<Y>),
    Fenced(Error),
}

opaque_debug!(Advance<Y: Yield>);

pub struct Ending<Y: Yield> {
    pub(crate) outcome: Outcome,
    pub(crate) result: Result<Y::Output, Error>,
    pub(crate) receipt: Option<Arc<Receipt>>,
}

opaque_debug!(Ending<Y: Yield>);

/// Whether a finished request gives a value beside its holder.
pub trait Yield {
    type Output;
    type Done<H>;

    fn done<H>(holder: H, output: Self::Output) -> Self::Done<H>;
}

/// Marks a request that gives back only its holder.
#[derive(Debug)]
pub enum Nothing {}

/// Marks a request that gives back its holder and a `T`.
#[derive(Debug)]
pub struct Gives<T>(PhantomData<fn() -> T>);

impl Yield for Nothing {
    type Output = ();
    type Done<H> = H;

    fn done<H>(holder: H, (): ()) -> H {
        holder
    }
}

impl<T> Yield for Gives<T> {
    type Output = T;
    type Done<H> = (H, T);

    fn done<H>(holder: H, output: T) -> (H, T) {
        (holder, output)
    }
}

/// Marks a request that may be issued as it is.
#[derive(Debug)]
pub enum Cleared {}

/// Marks a request that a person must confirm first.
#[derive(Debug)]
pub enum NeedsApproval {}

#[diagnostic::on_unimplemented(
    message = "a person must confirm this request before it is issued",
    label = "its capability says `approval = confirm`, or has risk R3",
    note = "call `.approve(|request| ask_a_person(request))?` first"
)]
pub trait Issuable {}

#[diagnostic::do_not_recommend]
impl Issuable for Cleared {}
