//! The outcome is known.

use std::fmt;

use super::{Ending, Flight, RunError, Yield};
use crate::record::{Outcome, Receipt};

/// A request whose outcome is known: done, refused, failed or cancelled.
///
/// [`request`](crate::request) has an example.
#[must_use = "it holds the `Control`"]
pub struct Retired<H, F: Flight> {
    pub(super) holder: H,
    pub(super) ending: Ending<F::Yields>,
}

impl<H, F: Flight> Retired<H, F> {
    /// How it ended. Never [`Outcome::Unknown`].
    pub fn outcome(&self) -> Outcome {
        self.ending.outcome
    }

    /// The device's receipt. A link gives none, nor does a device without command ids.
    pub fn receipt(&self) -> Option<&Receipt> {
        self.ending.receipt.as_deref()
    }

    /// Gives the holder back, with the result or in the error.
    pub fn finish(self) -> Result<<F::Yields as Yield>::Done<H>, RunError<H, F>> {
        let control = self.holder;
        match (self.ending.result, self.ending.outcome) {
            (Ok(output), _) => Ok(F::Yields::done(control, output)),
            (Err(error), Outcome::Cancelled) => Err(RunError::Cancelled { control, error }),
            (Err(error), _) => Err(RunError::Refused { control, error }),
        }
    }
}

impl<H, F: Flight> fmt::Debug for Retired<H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Retired").field(&self.outcome()).finish()
    }
}
