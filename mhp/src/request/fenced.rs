//! The outcome is unknown.

use std::fmt;

use super::Pending;
use crate::record::Error;

/// A request whose outcome is unknown. It has no parameters to resend, and keeps the `Control`.
///
/// A caller leaves it by `reconcile` or `recover_without_outcome`. A handler cannot leave it: the
/// device has already latched `fault` and run its stop.
///
/// ```
/// # use mhp_fixtures::pump::{Dose, Pump};
/// # let device = Pump::simulated(Default::default()).0.start()?;
/// use mhp::RunError;
///
/// mhp::testing::lose_next_reply(&device);
/// let dose = device.control()?.invoke(Pump::DISPENSE, Dose { volume: 0.2 });
/// let Err(RunError::Fenced(lost)) = dose.run() else { unreachable!() };
///
/// let (_control, _dispensed) = lost.reconcile().wait()?; // from the device's own receipt
/// assert_eq!(device.read(Pump::DOSES)?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "reconcile or recover it, or the device gives out no new `Control`"]
pub struct Fenced<H, F> {
    pub(crate) request: Pending<H, F>,
    pub(crate) cause: Error,
}

impl<H, F> Fenced<H, F> {
    /// Why the outcome is unknown.
    pub fn cause(&self) -> &Error {
        &self.cause
    }
}

impl<H, F> fmt::Display for Fenced<H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "outcome unknown, do not repeat: {}", self.cause)
    }
}

impl<H, F> fmt::Debug for Fenced<H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Fenced").field(&self.cause).finish()
    }
}

impl<H, F> std::error::Error for Fenced<H, F> {}
