//! Methods that no call can satisfy. They make the compiler say what a handler may not do.

use std::fmt::Display;

use super::vendor::Call;
use super::{Command, Effect, Exchange, Fault, Link, Reader, Sdk, TextLink, Vendor};
use crate::request::{Control, Fenced, Unissued, Yield};

#[diagnostic::on_unimplemented(
    message = "a read handler cannot cause an effect",
    label = "this needs a `Control`",
    note = "use `query` or `observe` if it has no effect; otherwise declare a setting or an action"
)]
pub trait EffectFromRead {}

#[diagnostic::on_unimplemented(
    message = "a handler cannot recover from an unknown outcome",
    label = "the device has already latched `fault` and run its stop",
    note = "pass the error on with `?`; the caller reconciles or recovers"
)]
pub trait RecoverInHandler {}

#[doc(hidden)]
impl<L: Link, Y: Yield> Fenced<Control<L>, Exchange<Y>> {
    pub fn recover_without_outcome(self, _: impl Sized) -> Result<Control<L>, Self>
    where
        L: RecoverInHandler,
    {
        unreachable!()
    }
}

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
