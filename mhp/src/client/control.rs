//! The requests that a device's `Control`, or a pending job, can make.
//!
//! The compiler quotes the lines that end in a comment, to a caller who gets them wrong.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::asked::Decode;
use super::{Asked, Device, Issued};
use crate::driver::{ActionKey, Driver, DuringJob, KeyRules, Operable, SettingKey, SignalKey};
use crate::methods::MethodRef;
use crate::record::{Error, Operation};
use crate::request::{Control, Gives, Nothing, Pending, Unissued};

pub(super) type Prepared<H, D, Y, R> = Unissued<H, Asked<D, Y, R>, <R as KeyRules>::Approval>;

impl<D: Driver> Control<D> {
    /// The device that it controls.
    pub fn device(&self) -> &Device<D> {
        &self.right.0
    }

    /// Reads a signal.
    #[rustfmt::skip]
    pub fn read<T: for<'de> Deserialize<'de>>( // Give the key of a signal of this device.
        &self,
        key: SignalKey<D, T>,
    ) -> Result<T, Error> {
        self.device().read(key)
    }

    /// Prepares to write a setting.
    #[rustfmt::skip]
    pub fn write<T, R>( // Give the key of a setting of this device, and a value of its type.
        self, // Go on with the `Control` that `run` gives back, or that `RunError::Refused` holds.
        key: SettingKey<D, T, R>,
        value: T,
    ) -> Prepared<Self, D, Nothing, R>
    where
        T: Serialize,
        R: KeyRules + Operable,
    {
        let asked = Asked::new(&self.device().shared, Operation::Write, key.name(), &value);
        Unissued::new(self, asked)
    }

    /// Prepares to run an action.
    #[rustfmt::skip]
    pub fn invoke<I, O, R>( // Give the key of an action of this device, and its parameters or `()`.
        self, // Go on with the `Control` that `run` gives back, or that `RunError::Refused` holds.
        key: ActionKey<D, I, O, R>,
        params: I,
    ) -> Prepared<Self, D, Gives<O>, R>
    where
        I: Serialize,
        O: for<'de> Deserialize<'de>,
        R: KeyRules + Operable,
    {
        let shared = &self.device().shared;
        let mut asked = Asked::new(shared, Operation::Invoke, key.name(), &params);
        if D::OMITS_NONE {
            asked.omit_nulls();
        }
        Unissued::new(self, asked)
    }

    /// Prepares to run an action with the parameters of a saved method.
    pub fn invoke_method<I, O: DeserializeOwned, R: KeyRules + Operable>(
        self, // Go on with the `Control` that `run` gives back, or that `RunError::Refused` holds.
        key: ActionKey<D, I, O, R>,
        method: impl Into<MethodRef>,
    ) -> Prepared<Self, D, Gives<O>, R> {
        let mut asked = Asked::new(&self.device().shared, Operation::Invoke, key.name(), &());
        asked.selection().method = Some(method.into());
        Unissued::new(self, asked)
    }

    /// Prepares to lift a `fault` or `estop` latch. The device first stops the instrument again,
    /// and observes it. Where it cannot, [`approve`](Unissued::approve) gives a person's word.
    pub fn reset(self) -> Unissued<Self, Asked<D, Nothing>> {
        let asked = Asked::new(&self.device().shared, Operation::Reset, "", &());
        Unissued::new(self, asked)
    }
}

impl<H, D, Y: Decode, Job> Pending<H, Issued<D, Y, Job>> {
    /// Prepares to write a `during_job` setting. This request comes back with its outcome.
    pub fn write<T: Serialize, R: KeyRules + Operable + DuringJob>(
        self, // Go on with the `Pending` that `run` gives back.
        key: SettingKey<D, T, R>,
        value: T,
    ) -> Prepared<Self, D, Nothing, R> {
        let asked = Asked::new(&self.flight.shared, Operation::Write, key.name(), &value);
        Unissued::new(self, asked)
    }

    /// Prepares to run a `concurrent` action. This request comes back with its outcome.
    pub fn invoke<I: Serialize, O: DeserializeOwned, R: KeyRules + Operable + DuringJob>(
        self, // Go on with the `Pending` that `run` gives back.
        key: ActionKey<D, I, O, R>,
        params: I,
    ) -> Prepared<Self, D, Gives<O>, R> {
        let asked = Asked::new(&self.flight.shared, Operation::Invoke, key.name(), &params);
        Unissued::new(self, asked)
    }
}
