//! A stop as a caller holds it: acknowledged, then proved, then spent.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use serde_json::json;

use super::{Device, Issued};
use crate::record::{Error, ErrorKind, StopReport};
use crate::request::Fenced;
use crate::sync::atomic::Ordering::SeqCst;

/// A stop that the instrument has taken. That is not yet to say that it has stopped.
///
/// [`client`](crate::client) has an example.
pub struct Stop<D> {
    device: Device<D>,
    /// How many requests had been issued before it.
    follows: u64,
    report: StopReport,
}

/// The instrument was observed to be stopped, with no older effect in flight.
///
/// Only [`Stop::observe`] makes one. It cannot be cloned or stored, and using it spends it.
///
/// [`client`](crate::client) has an example.
pub struct StopProof<D> {
    stop: Stop<D>,
    /// The compiler names this field to whoever tries to build a proof.
    _call_observe_on_the_stop_instead: (),
}

/// A person has looked at the instrument, and vouches that it is safe to go on.
///
/// ```
/// # use mhp_fixtures::pump::{Dose, Pump};
/// # let device = Pump::simulated(Default::default()).0.start()?;
/// # let a_person_has_looked = || true;
/// use mhp::{PersonsWord, RunError};
///
/// mhp::testing::lose_next_reply(&device);
/// let dose = device.control()?.invoke(Pump::DISPENSE, Dose { volume: 0.2 });
/// let Err(RunError::Fenced(unknown)) = dose.run() else { unreachable!() };
/// if a_person_has_looked() {
///     let _control = unknown.recover_without_outcome(PersonsWord::given())?;
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct PersonsWord(());

impl PersonsWord {
    /// Call it only when a person has just said so. No model or script may stand in for them.
    pub fn given() -> Self {
        Self(())
    }
}

impl<D> Device<D> {
    /// Latches the device and stops the instrument, whatever else is under way.
    ///
    /// # Errors
    /// If the instrument did not take the stop, or the device did not answer.
    pub fn estop(&self, reason: &str) -> Result<Stop<D>, Error> {
        let follows = self.shared.custody.issued.load(SeqCst);
        let report = self.shared.backend.estop(reason)?;
        if !report.acknowledged {
            return Err(unproved(
                "the device is latched, but its stop failed",
                &report,
            ));
        }
        Ok(Stop {
            device: self.clone(),
            follows,
            report,
        })
    }
}

impl<D> Stop<D> {
    /// What the device said when it was stopped.
    pub fn report(&self) -> &StopReport {
        &self.report
    }

    /// Asks the instrument, now, whether it has stopped.
    ///
    /// # Errors
    /// If it has not, or if no answer of its could be trusted.
    pub fn observe(&self) -> Result<StopProof<D>, Error> {
        let report: StopReport = self.device.shared.query("safety/observe", json!({}))?;
        if !report.stopped || report.proof.is_none() {
            return Err(unproved("the stop is not proved", &report));
        }
        let stop = Self {
            device: self.device.clone(),
            follows: self.follows,
            report,
        };
        Ok(StopProof {
            stop,
            _call_observe_on_the_stop_instead: (),
        })
    }
}

fn unproved(what: &str, report: &StopReport) -> Error {
    let why = report
        .stop_error
        .as_deref()
        .unwrap_or("the device does not say why");
    Error::new(ErrorKind::DeviceFault, format!("{what}: {why}"))
}

/// What lets a caller of device `D` go on without an outcome.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not show that `{D}` has stopped",
    label = "this must be a `StopProof<{D}>` or a `PersonsWord`",
    note = "get a proof with `device.estop(..)?.observe()?`"
)]
pub trait Evidence<D> {
    fn covers(&self, device: &Device<D>, request: u64) -> Result<(), Error>;
}

#[diagnostic::do_not_recommend]
impl<D> Evidence<D> for PersonsWord {
    fn covers(&self, device: &Device<D>, _: u64) -> Result<(), Error> {
        device.shared.backend.note_persons_word();
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<D> Evidence<D> for StopProof<D> {
    fn covers(&self, device: &Device<D>, request: u64) -> Result<(), Error> {
        let flaw = if !Arc::ptr_eq(&self.stop.device.shared.custody, &device.shared.custody) {
            "is for another device"
        } else if self.stop.follows < request {
            "is of a stop that came before the request"
        } else if device.status()?.proof != self.stop.report.proof {
            "no longer stands"
        } else {
            return Ok(());
        };
        let message = format!("the proof {flaw}; stop this device and observe it again");
        Err(Error::new(ErrorKind::DeviceFault, message))
    }
}

impl<H, D, Y, R> Fenced<H, Issued<D, Y, R>> {
    /// Gives up on the outcome, and gives the holder back. The effect may have happened, in whole
    /// or in part: the evidence says only that no more of it will.
    ///
    /// # Errors
    /// It stays fenced if the proof is another device's, is older than the request, or was revoked.
    pub fn recover_without_outcome(mut self, evidence: impl Evidence<D>) -> Result<H, Self> {
        let flight = &mut self.request.flight;
        match evidence.covers(&Device::sharing(flight.shared.clone()), flight.number()) {
            Ok(()) => {
                flight.mark_collected();
                Ok(self.request.holder)
            }
            Err(cause) => Err(Self { cause, ..self }),
        }
    }
}

impl<D> fmt::Debug for Stop<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stop").field(&self.report).finish()
    }
}

impl<D> fmt::Debug for StopProof<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StopProof<{}>", type_name::<D>())
    }
}
