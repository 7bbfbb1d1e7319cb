//! The attribute keys that refine a shape, such as `unit` and `min`, in any attribute that has them.
//!
//! Add [`ShapeKeys::NAMES`] to the attribute's known keys, [`ShapeKeys::read`] them,
//! [`ShapeKeys::check`] them against the value's type, and interpolate them after a `Shape`.

mod check;
mod expand;
mod operand;
mod parse;

pub(crate) use check::{contained, is_unnamed_value};
pub(crate) use parse::ShapeKeys;
