//! What the code from `#[derive(Device)]` names. Not part of the public API.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::link::{Link, TextLink};
use crate::shape::Schema;

/// `T` itself. If `CHECK` does not compile, the compiler says so once and lets every use pass.
pub type Checked<T, const CHECK: bool> = <T as After<CHECK>>::Itself;

/// What [`Checked`] goes through.
pub trait After<const CHECK: bool> {
    /// The type itself.
    type Itself;
}

impl<T, const CHECK: bool> After<CHECK> for T {
    type Itself = T;
}

/// Compiles only for a link.
pub const fn is_link<L: Link>() -> bool {
    true
}

/// Compiles only for a link that takes templates.
pub const fn is_text_link<L: TextLink>() -> bool {
    true
}

/// Compiles only for a type with a shape.
pub const fn has_shape<T: Schema>() -> bool {
    true
}

/// Compiles only for a type that a handler can take.
pub const fn can_be_read<T: Readable>() -> bool {
    true
}

/// Compiles only for a type that a handler can give.
pub const fn can_be_written<T: Writable>() -> bool {
    true
}

/// `Deserialize`, with a message that says the fix.
#[diagnostic::on_unimplemented(
    message = "a handler takes `{Self}`, which serde cannot read",
    label = "it does not implement `Deserialize`",
    note = "derive `serde::Deserialize` for it, and `serde::Serialize` to send it from Rust"
)]
pub trait Readable {}

#[diagnostic::do_not_recommend]
impl<T: DeserializeOwned> Readable for T {}

/// `Serialize`, with a message that says the fix.
#[diagnostic::on_unimplemented(
    message = "a handler gives `{Self}`, which serde cannot write",
    label = "it does not implement `Serialize`",
    note = "derive `serde::Serialize` for it, and `serde::Deserialize` to receive it in Rust"
)]
pub trait Writable {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> Writable for T {}

/// Whether a value with these [fields](crate::Schema::FIELDS) may have something for `{hole}`.
pub const fn may_fill(fields: Option<&[&str]>, hole: &str) -> bool {
    let mut names = match fields {
        None => return true,
        Some([]) => &["", "value"],
        Some(fields) => fields,
    };
    while let [name, rest @ ..] = names {
        if are_equal(name.as_bytes(), hole.as_bytes()) {
            return true;
        }
        names = rest;
    }
    false
}

/// `==` on slices is not `const`.
const fn are_equal(mut left: &[u8], mut right: &[u8]) -> bool {
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && *a == *b
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}
