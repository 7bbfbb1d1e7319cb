//! What the code from `#[derive(Device)]` names. Not part of the public API.

use crate::link::{Link, TextLink};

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
