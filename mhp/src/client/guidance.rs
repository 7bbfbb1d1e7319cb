//! Methods and impls that no call can satisfy. They make the compiler say what to do instead.

#![expect(
    clippy::should_implement_trait,
    reason = "`clone` is here to be refused"
)]

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::control::Prepared;
use super::{Device, StopProof};
use crate::driver::{ActionKey, Driver, KeyRules, SettingKey};
use crate::request::{Control, Gives, Nothing};

#[diagnostic::on_unimplemented(
    message = "a `Device` reads and stops, and causes no other effect",
    label = "this needs its `Control`",
    note = "call `.control()?` first"
)]
pub trait EffectFromHandle {}

#[diagnostic::on_unimplemented(
    message = "a proof of a stop cannot be cloned, stored or loaded",
    label = "only an observation makes one, for one use",
    note = "call `observe` on the `Stop` for each proof; to keep a record, store its `report()`"
)]
pub trait ProofUnobserved {}

#[doc(hidden)]
impl<D: Driver> Device<D> {
    pub fn write<T, R: KeyRules>(
        &self,
        _: SettingKey<D, T, R>,
        _: T,
    ) -> Prepared<Control<D>, D, Nothing, R>
    where
        Self: EffectFromHandle,
    {
        unreachable!()
    }

    pub fn invoke<I, O, R: KeyRules>(
        &self,
        _: ActionKey<D, I, O, R>,
        _: I,
    ) -> Prepared<Control<D>, D, Gives<O>, R>
    where
        Self: EffectFromHandle,
    {
        unreachable!()
    }
}

#[doc(hidden)]
impl<D> StopProof<D> {
    pub fn clone(&self) -> Self
    where
        D: ProofUnobserved,
    {
        unreachable!()
    }
}

#[doc(hidden)]
impl<D: ProofUnobserved> Serialize for StopProof<D> {
    fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        unreachable!()
    }
}

#[doc(hidden)]
impl<'de, D: ProofUnobserved> Deserialize<'de> for StopProof<D> {
    fn deserialize<S: Deserializer<'de>>(_: S) -> Result<Self, S::Error> {
        unreachable!()
    }
}

#[cfg(not(feature = "remote"))]
mod without_remote {
    use super::Device;
    use crate::record::Error;

    #[diagnostic::on_unimplemented(
        message = "`connect` needs the feature `remote` of mhp, or `http-client` for a URL",
        label = "mhp was built without either",
        note = "in Cargo.toml, add `features = [\"remote\"]` or `[\"http-client\"]` to `mhp`"
    )]
    pub trait FeatureRemote {}

    #[doc(hidden)]
    impl<D> Device<D> {
        pub fn connect(_: impl FeatureRemote) -> Result<Self, Error> {
            unreachable!()
        }

        pub fn connect_as(_: &D, _: impl FeatureRemote) -> Result<Self, Error> {
            unreachable!()
        }
    }
}
