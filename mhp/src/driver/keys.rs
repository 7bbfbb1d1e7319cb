//! Typed names of capabilities. Their types carry the rules that the compiler can enforce.

use std::fmt;
use std::marker::PhantomData;

use crate::request::{Cleared, Issuable, NeedsApproval};

/// What a capability's Rust declaration allows. `A` is [`Cleared`], [`NeedsApproval`] or
/// [`Forbidden`].
#[derive(Debug)]
pub struct Rules<
    A = Cleared,
    const DURING_JOB: bool = false,
    const PAUSABLE: bool = false,
    const CANCELLABLE: bool = false,
>(PhantomData<fn() -> A>);

/// Marks a capability that nobody may operate.
#[derive(Debug)]
pub enum Forbidden {}

// No such request can be built, and one mistake should give one error.
#[diagnostic::do_not_recommend]
impl Issuable for Forbidden {}

pub trait KeyRules {
    type Approval;
}

impl<A, const J: bool, const P: bool, const C: bool> KeyRules for Rules<A, J, P, C> {
    type Approval = A;
}

#[diagnostic::on_unimplemented(
    message = "this capability may never be operated",
    label = "it says `approval = forbid`",
    note = "it is listed only so that agents know why; use the instrument's own controls"
)]
pub trait Operable {}

#[diagnostic::do_not_recommend]
impl<const J: bool, const P: bool, const C: bool> Operable for Rules<Cleared, J, P, C> {}
#[diagnostic::do_not_recommend]
impl<const J: bool, const P: bool, const C: bool> Operable for Rules<NeedsApproval, J, P, C> {}

#[diagnostic::on_unimplemented(
    message = "this capability cannot be used while a job is pending",
    label = "it says neither `during_job` nor `concurrent`",
    note = "`wait` for the job first, or declare that it is safe beside one"
)]
pub trait DuringJob {}

#[diagnostic::do_not_recommend]
impl<A, const P: bool, const C: bool> DuringJob for Rules<A, true, P, C> {}

#[diagnostic::on_unimplemented(
    message = "this action cannot be paused",
    label = "it does not say `pausable`",
    note = "declare it `pausable` if its handler can hold at a checkpoint"
)]
pub trait Pausable {}

#[diagnostic::do_not_recommend]
impl<A, const J: bool, const C: bool> Pausable for Rules<A, J, true, C> {}

#[diagnostic::on_unimplemented(
    message = "this action cannot be cancelled",
    label = "it does not say `cancellable`",
    note = "use `device.estop(..)`, or declare it `cancellable` if it can end at a checkpoint"
)]
pub trait Cancellable {}

#[diagnostic::do_not_recommend]
impl<A, const J: bool, const P: bool> Cancellable for Rules<A, J, P, true> {}

macro_rules! key {
    ($(#[$doc:meta])* $key:ident<$($param:ident $(= $default:ty)?),*>) => {
        $(#[$doc])*
        pub struct $key<$($param $(= $default)?),*> {
            name: &'static str,
            types: PhantomData<fn() -> ($($param,)*)>,
        }

        impl<$($param),*> $key<$($param),*> {
            /// The key of the capability with this wire name. The device's gate checks every
            /// request, whatever the key's type claims.
            pub const fn new(name: &'static str) -> Self {
                Self { name, types: PhantomData }
            }

            /// The capability's wire name.
            pub const fn name(self) -> &'static str {
                self.name
            }
        }

        impl<$($param),*> Clone for $key<$($param),*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($param),*> Copy for $key<$($param),*> {}

        impl<$($param),*> fmt::Debug for $key<$($param),*> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($key)).field(&self.name).finish()
            }
        }
    };
}

key! {
    /// Names a signal of device `D` that reads as a `T`.
    SignalKey<D, T>
}
key! {
    /// Names a setting of device `D` that takes a `T`, under [`Rules`] `R`.
    SettingKey<D, T, R = Rules>
}
key! {
    /// Names an action of device `D` from `I` to `O`, under [`Rules`] `R`.
    ActionKey<D, I, O, R = Rules>
}
