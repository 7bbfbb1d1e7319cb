//! The error of a driver's own code.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::record::{Error, ErrorKind};

/// Why a handler or an exchange failed. `?` turns any error into one.
///
/// It does not decide what happened. Before a handler's first effect any `Fault` is a clean
/// failure; after it, any `Fault` latches `fault` and runs the stop.
///
/// [`driver`](crate::driver) has an example.
#[derive(Clone, Debug)]
pub struct Fault {
    pub(crate) error: Error,
    pub(crate) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Other,
    /// The instrument's own definite no.
    Rejected,
    /// A checkpoint found the job cancelled.
    Cancelled,
}

impl Fault {
    /// A failure, in words that name the cause and the fix.
    pub fn new(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Failed, message)
    }

    /// For `validate`: the request makes no sense.
    pub fn invalid(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::InvalidValue, message)
    }

    /// For `validate`: the request as a whole is past a limit.
    pub fn limit(message: impl fmt::Display) -> Self {
        Self::of(ErrorKind::LimitViolation, message)
    }

    /// For a [`Dialect`](super::Dialect) or a vendor call: the instrument itself answered that it
    /// did nothing. A timeout or a garbled reply is not that.
    pub fn rejected(message: impl fmt::Display) -> Self {
        Self {
            cause: Cause::Rejected,
            ..Self::new(message)
        }
    }

    /// For a handler that is yet to be written. The conformance suite lists it, and passes.
    pub fn not_implemented() -> Self {
        Self::of(ErrorKind::NotSupported, Self::NOT_IMPLEMENTED)
    }

    pub(crate) const NOT_IMPLEMENTED: &str = "this is not implemented in the driver yet";

    pub(crate) fn cancelled() -> Self {
        Self {
            cause: Cause::Cancelled,
            ..Self::new("the job was cancelled")
        }
    }

    pub(crate) fn is_rejection(&self) -> bool {
        self.cause == Cause::Rejected
    }

    pub(crate) fn is_cancellation(&self) -> bool {
        self.cause == Cause::Cancelled
    }

    /// Runs a driver's code, whose panic is one more failure.
    pub(crate) fn catching<T>(code: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(code)).unwrap_or_else(|panic| {
            let text = (panic.downcast_ref::<String>().map(String::as_str))
                .or_else(|| panic.downcast_ref::<&str>().copied())
                .unwrap_or("no message");
            Err(Self::of(
                ErrorKind::Internal,
                format_args!("the driver panicked: {text}"),
            ))
        })
    }

    fn of(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self {
            error: Error::new(kind, message.to_string()),
            cause: Cause::Other,
        }
    }
}

impl<E: std::error::Error + 'static> From<E> for Fault {
    fn from(error: E) -> Self {
        if let Some(error) = (&error as &dyn Any).downcast_ref::<Error>() {
            return Self {
                error: error.clone(),
                cause: Cause::Other,
            };
        }
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self::new(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}
