//! Some of it may have left.

use std::time::Duration;

use super::{Advance, Fenced, Flight, Retired, RunError, Yield};

/// A request that may have left, and whose outcome has not been collected.
///
/// [`request`](crate::request) has an example.
#[must_use = "collect the outcome with `wait`, or the device gives out no new `Control`"]
pub struct Pending<H, F> {
    // Dropped first, so the outcome is owed before the `Control` is free.
    pub(crate) flight: F,
    pub(crate) holder: H,
}

opaque_debug!(Pending<H, F>);

/// Where a request stands now.
///
/// [`Fenced`](crate::Fenced) has an example.
#[derive(Debug)]
#[must_use = "it holds the `Control`"]
pub enum Progress<H, F: Flight> {
    /// It is still under way.
    Pending(Pending<H, F>),
    /// Its outcome is known.
    Retired(Retired<H, F>),
    /// Its outcome is unknown.
    Fenced(Fenced<H, F>),
}

impl<H, F: Flight> Pending<H, F> {
    /// Waits for the end, and gives the holder back with the result.
    pub fn wait(self) -> Result<<F::Yields as Yield>::Done<H>, RunError<H, F>> {
        self.settle()?.finish()
    }

    /// Waits for the end, and gives the outcome with its receipt.
    pub fn settle(mut self) -> Result<Retired<H, F>, Fenced<H, F>> {
        loop {
            match self.advance(None) {
                Progress::Pending(pending) => self = pending,
                Progress::Retired(retired) => return Ok(retired),
                Progress::Fenced(fenced) => return Err(fenced),
            }
        }
    }

    /// Waits for the end, but no longer than `patience`.
    pub fn poll(
        self, // Go on with the request that `Progress::Pending` holds.
        patience: Duration,
    ) -> Progress<H, F> {
        self.advance(Some(patience))
    }

    fn advance(mut self, patience: Option<Duration>) -> Progress<H, F> {
        match self.flight.advance(patience) {
            Advance::Running => Progress::Pending(self),
            Advance::Retired(ending) => Progress::Retired(Retired {
                holder: self.holder,
                ending,
            }),
            Advance::Fenced(cause) => Progress::Fenced(Fenced {
                request: self,
                cause,
            }),
        }
    }
}

impl<H, F: Flight> Progress<H, F> {
    /// Waits for the end if it has not come, and gives the holder back with the result.
    pub fn wait(self) -> Result<<F::Yields as Yield>::Done<H>, RunError<H, F>> {
        match self {
            Self::Pending(pending) => pending.wait(),
            Self::Retired(retired) => retired.finish(),
            Self::Fenced(fenced) => Err(fenced.into()),
        }
    }
}
