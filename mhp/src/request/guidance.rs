//! Methods that no call can satisfy. They make the compiler say why, and what to do instead.
//!
//! The traits have no impls. Each method returns what its caller expects, so there is one error.
//!
//! A move has no such hook. The compiler quotes the line of the `self` that took the value, so the
//! real methods carry their advice there, as a comment.

#![expect(
    clippy::should_implement_trait,
    reason = "`clone` is here to be refused"
)]

use super::unissued::Ran;
use super::{Control, Fenced, Flight, Pending, Request, RunError, Target, Unissued};

#[diagnostic::on_unimplemented(
    message = "a `Control` cannot be cloned",
    label = "a second one could repeat an effect",
    note = "go on with the one that each request gives back; to read or stop elsewhere, clone the `Device`"
)]
pub trait SecondControl {}

#[diagnostic::on_unimplemented(
    message = "a request cannot be cloned",
    label = "a copy could repeat its effect",
    note = "`run` it, and build the next from the `Control` that comes back"
)]
pub trait SecondRequest {}

#[diagnostic::on_unimplemented(
    message = "a request whose outcome is unknown is never sent again",
    label = "it may already have happened",
    note = "`reconcile` it to learn what happened, or stop the device and `recover_without_outcome`"
)]
pub trait Resend {}

#[diagnostic::on_unimplemented(
    message = "a request whose outcome is unknown keeps no parameters",
    label = "they would let it be sent again",
    note = "`reconcile` it to learn what happened"
)]
pub trait KeepParameters {}

#[diagnostic::on_unimplemented(
    message = "this request has already been issued",
    label = "it is pending",
    note = "`wait` for its outcome"
)]
pub trait IssueTwice {}

#[diagnostic::on_unimplemented(
    message = "this request has no result yet",
    label = "it is pending",
    note = "`wait` for it, or `poll` it"
)]
pub trait ResultEarly {}

#[diagnostic::on_unimplemented(
    message = "this request has not been issued",
    label = "there is nothing to wait for",
    note = "`run` it, or `issue` it first"
)]
pub trait AwaitUnsent {}

#[doc(hidden)]
impl<T: Target> Control<T> {
    pub fn clone(&self) -> Self
    where
        T: SecondControl,
    {
        unreachable!()
    }
}

#[doc(hidden)]
impl<H, F: Flight> Fenced<H, F> {
    pub fn issue(self) -> Result<Pending<H, F>, RunError<H, F>>
    where
        H: Resend,
    {
        unreachable!()
    }

    pub fn run(self) -> Ran<H, F>
    where
        H: Resend,
    {
        unreachable!()
    }

    pub fn retry(self) -> Ran<H, F>
    where
        H: Resend,
    {
        unreachable!()
    }

    pub fn clone(&self) -> Self
    where
        H: Resend,
    {
        unreachable!()
    }

    pub fn params(&self) -> &serde_json::Value
    where
        H: KeepParameters,
    {
        unreachable!()
    }
}

#[doc(hidden)]
impl<H, F: Flight> Pending<H, F> {
    pub fn issue(self) -> Result<Self, RunError<H, F>>
    where
        H: IssueTwice,
    {
        unreachable!()
    }

    pub fn run(self) -> Ran<H, F>
    where
        H: IssueTwice,
    {
        unreachable!()
    }

    pub fn clone(&self) -> Self
    where
        H: IssueTwice,
    {
        unreachable!()
    }

    pub fn result(self) -> Ran<H, F>
    where
        H: ResultEarly,
    {
        unreachable!()
    }
}

#[doc(hidden)]
impl<H, R: Request<H>, A> Unissued<H, R, A> {
    pub fn clone(&self) -> Self
    where
        H: SecondRequest,
    {
        unreachable!()
    }

    pub fn wait(self) -> Ran<H, R::Flight>
    where
        H: AwaitUnsent,
    {
        unreachable!()
    }
}
