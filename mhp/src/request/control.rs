//! The right to cause effects.

use std::any::type_name;
use std::fmt;

use super::Target;

/// The right to cause effects on `T`, a device or a link.
///
/// It cannot be cloned, and every request takes it by value. It comes back with the outcome.
///
/// [`request`](crate::request) has an example.
pub struct Control<T: Target> {
    pub(crate) right: T::Right,
}

impl<T: Target> fmt::Debug for Control<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Control<{}>", type_name::<T>())
    }
}
