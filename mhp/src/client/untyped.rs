//! A device that is known only at run time.

use serde_json::Value;

use super::{Asked, Device, Issued};
use crate::driver::{Bindings, Driver, Rules};
use crate::link::NoLink;
use crate::record::{Error, Operation};
use crate::request::{Cleared, Control, Gives, Pending, Unissued};

/// Stands for the driver of a device whose capabilities are named by text, and take JSON.
///
/// Its requests have the same states. What the types no longer know, the device's gate refuses.
///
/// ```
/// # use mhp_fixtures::pump::Pump;
/// # let device = Pump::simulated(Default::default()).0.start()?;
/// use mhp::serde_json::json;
///
/// let device = device.untyped();
/// device.control()?.invoke_named("dispense", json!({"volume": 0.2})).run()?;
/// assert_eq!(device.read_named("doses")?, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub enum Untyped {}

impl Driver for Untyped {
    type Link = NoLink;

    fn bindings(&self) -> Bindings<Self> {
        match *self {}
    }
}

pub(crate) type AnyRules = Rules<Cleared, true, true, true>;
pub(crate) type Named<H> = Unissued<H, Asked<Untyped, Gives<Value>, AnyRules>>;

impl<D> Device<D> {
    /// The same device, with the same one `Control`, by names in place of keys.
    pub fn untyped(&self) -> Device<Untyped> {
        Device::sharing(self.shared.clone())
    }
}

impl Device<Untyped> {
    /// Reads the signal with this name.
    pub fn read_named(&self, signal: &str) -> Result<Value, Error> {
        self.shared.backend.read(signal)
    }
}

impl Control<Untyped> {
    /// Prepares to write the setting with this name. It gives the value as it was written.
    pub fn write_named(self, setting: &str, value: impl Into<Value>) -> Named<Self> {
        named(
            self.device().clone(),
            self,
            Operation::Write,
            setting,
            value.into(),
        )
    }

    /// Prepares to run the action with this name.
    pub fn invoke_named(self, action: &str, params: Value) -> Named<Self> {
        named(
            self.device().clone(),
            self,
            Operation::Invoke,
            action,
            params,
        )
    }

    /// Prepares any request. A resume is named by its job's id, and a reset has no name.
    pub(crate) fn request(self, operation: Operation, name: &str, input: Value) -> Named<Self> {
        named(self.device().clone(), self, operation, name, input)
    }
}

impl<H> Pending<H, Issued<Untyped, Gives<Value>, AnyRules>> {
    /// Prepares to write the `during_job` setting with this name.
    pub fn write_named(self, setting: &str, value: impl Into<Value>) -> Named<Self> {
        let device = Device::sharing(self.flight.shared.clone());
        named(device, self, Operation::Write, setting, value.into())
    }

    /// Prepares to run the `concurrent` action with this name.
    pub fn invoke_named(self, action: &str, params: Value) -> Named<Self> {
        let device = Device::sharing(self.flight.shared.clone());
        named(device, self, Operation::Invoke, action, params)
    }
}

fn named<H>(
    device: Device<Untyped>,
    holder: H,
    operation: Operation,
    name: &str,
    input: Value,
) -> Named<H> {
    let asked = Asked::of_json(&device.shared, operation, name.to_owned(), Ok(input));
    Unissued::new(holder, asked)
}
