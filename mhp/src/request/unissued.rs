//! Nothing has left.

use std::marker::PhantomData;

use super::{Cleared, Flight, Issuable, NotIssued, Pending, Request, RunError, Yield};

/// What `run` gives for request `R`.
pub(super) type Ran<H, F> = Result<<<F as Flight>::Yields as Yield>::Done<H>, RunError<H, F>>;

/// A request of which nothing has left. Only this state holds the parameters.
///
/// `H` is what it took by value: a [`Control`](super::Control), or the [`Pending`] job that it
/// runs beside. `A` says whether it still [needs approval](super::NeedsApproval).
///
/// [`request`](crate::request) has an example.
#[must_use = "nothing happens until it is `run` or `issue`d"]
pub struct Unissued<H, R, A = Cleared> {
    pub(crate) holder: H,
    pub(crate) request: R,
    approval: PhantomData<fn() -> A>,
}

opaque_debug!(Unissued<H, R, A>);

impl<H, R: Request<H>, A> Unissued<H, R, A> {
    pub(crate) fn new(holder: H, request: R) -> Self {
        Self {
            holder,
            request,
            approval: PhantomData,
        }
    }

    /// Issues the request and waits for its end.
    pub fn run(
        mut self, // A request runs once. Build the next from the `Control` that comes back.
    ) -> Ran<H, R::Flight>
    where
        A: Issuable,
    {
        self.request.will_be_awaited();
        self.issue()?.wait()
    }

    /// Sends the request, once. It comes back in the error only if provably nothing happened.
    pub fn issue(
        mut self, // A request is issued once. `wait` for it, or take it back from `NotIssued`.
    ) -> Result<Pending<H, R::Flight>, NotIssued<H, R, A>>
    where
        A: Issuable,
    {
        match self.request.send(&mut self.holder) {
            Ok(flight) => Ok(Pending {
                flight,
                holder: self.holder,
            }),
            Err((request, error)) => Err(NotIssued {
                request: Self::new(self.holder, request),
                error,
            }),
        }
    }

    /// Drops the request unsent.
    pub fn abandon(self) -> H {
        self.holder
    }
}
