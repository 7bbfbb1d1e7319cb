//! The requests that a device's `Control`, or a pending job, can make.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::asked::Decode;
use super::{Asked, Device, Issued};
use crate::driver::{ActionKey, Driver, DuringJob, KeyRules, Operable, SettingKey, SignalKey};
use crate::methods::MethodRef;
use crate::record::{Error, Operation};
use crate::request::{Control, Gives, Nothing, Pending, Unissued};

type Prepared<H, D, Y, R> = Unissued<H, Asked<D, Y, R>, <R as KeyRules>::Approval>;

impl<D: Driver> Control<D> {
    /// The device that it controls.
    pub fn device(&self) -> &Device<D> {
        &self.right.0
    }

    /// Reads a signal.
    pub fn read<T: DeserializeOwned>(&self, key: SignalKey<D, T>) -> Result<T, Error> {
        self.device().read(key)
    }

    /// Prepares to write a setting.
    pub fn write<T: Serialize, R: KeyRules + Operable>(
        self,
        key: SettingKey<D, T, R>,
        value: T,
    ) -> Prepared<Self, D, Nothing, R> {
        let asked = Asked::new(&self.device().shared, Operation::Write, key.name(), &value);
        Unissued::new(self, asked)
    }

    /// Prepares to run an action.
    pub fn invoke<I: Serialize, O: DeserializeOwned, R: KeyRules + Operable>(
        self,
        key: ActionKey<D, I, O, R>,
        params: I,
    ) -> Prepared<Self, D, Gives<O>, R> {
        let shared = &self.device().shared;
        let mut asked = Asked::new(shared, Operation::Invoke, key.name(), &params);
        if D::OMITS_NONE {
            asked.omit_nulls();
        }
        Unissued::new(self, asked)
    }

    /// Prepares to run an action with the parameters of a saved method.
    pub fn invoke_method<I, O: DeserializeOwned, R: KeyRules + Operable>(
        self,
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
        self,
        key: SettingKey<D, T, R>,
        value: T,
    ) -> Prepared<Self, D, Nothing, R> {
        let asked = Asked::new(&self.flight.shared, Operation::Write, key.name(), &value);
        Unissued::new(self, asked)
    }

    /// Prepares to run a `concurrent` action. This request comes back with its outcome.
    pub fn invoke<I: Serialize, O: DeserializeOwned, R: KeyRules + Operable + DuringJob>(
        self,
        key: ActionKey<D, I, O, R>,
        params: I,
    ) -> Prepared<Self, D, Gives<O>, R> {
        let asked = Asked::new(&self.flight.shared, Operation::Invoke, key.name(), &params);
        Unissued::new(self, asked)
    }
}
