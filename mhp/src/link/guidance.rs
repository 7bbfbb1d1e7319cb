//! Methods that no call can satisfy. They make the compiler say why a read causes no effect.

use std::fmt::Display;

use super::vendor::Call;
use super::{Command, Effect, Fault, Reader, Sdk, TextLink, Vendor};
use crate::request::{Control, Unissued};

#[diagnostic::on_unimplemented(
    message = "a read handler cannot cause an effect",
    label = "this needs a `Control`",
    note = "use `query` or `observe` if it has no effect; otherwise declare a setting or an action"
)]
pub trait EffectFromRead {}

#[doc(hidden)]
impl<L: TextLink> Reader<L> {
    pub fn command(&self, _: impl Display) -> Unissued<Control<L>, Effect<Command>>
    where
        L: EffectFromRead,
    {
        unreachable!()
    }
}

#[doc(hidden)]
impl<S: Sdk> Reader<Vendor<S>> {
    pub fn effect<T, F>(&self, _: F) -> Unissued<Control<Vendor<S>>, Effect<Call<F, T>>>
    where
        S: EffectFromRead,
        F: FnOnce(&mut S) -> Result<T, Fault>,
    {
        unreachable!()
    }
}
