//! The ways in which a request falls short.

use std::fmt;

use super::{Fenced, Request, Unissued};
use crate::record::Error;

/// Why a request did not run to its end.
///
/// [`request`](crate::request) has an example.
pub enum RunError<H, F> {
    /// Nothing happened, so it is safe to ask again.
    Refused {
        /// What the request took.
        control: H,
        /// Why.
        error: Error,
    },
    /// It was cancelled or stopped. Part of it may have happened, and no more of it will.
    Cancelled {
        /// What the request took.
        control: H,
        /// Why.
        error: Error,
    },
    /// Nobody knows whether it happened.
    Fenced(Fenced<H, F>),
}

/// Provably nothing left. The request can be issued again, and its approval is unspent.
pub struct NotIssued<H, R, A> {
    /// The request, as it was.
    pub request: Unissued<H, R, A>,
    /// Why it did not leave.
    pub error: Error,
}

impl<H, F> RunError<H, F> {
    /// The device's or link's own account.
    pub fn error(&self) -> &Error {
        match self {
            Self::Refused { error, .. } | Self::Cancelled { error, .. } => error,
            Self::Fenced(fenced) => fenced.cause(),
        }
    }
}

impl<H, F> From<Fenced<H, F>> for RunError<H, F> {
    fn from(fenced: Fenced<H, F>) -> Self {
        Self::Fenced(fenced)
    }
}

impl<H, R: Request<H>, A> From<NotIssued<H, R, A>> for RunError<H, R::Flight> {
    fn from(NotIssued { request, error }: NotIssued<H, R, A>) -> Self {
        let control = request.abandon();
        Self::Refused { control, error }
    }
}

impl<H, F> fmt::Display for RunError<H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { error, .. } | Self::Cancelled { error, .. } => error.fmt(f),
            Self::Fenced(fenced) => fenced.fmt(f),
        }
    }
}

impl<H, F> fmt::Debug for RunError<H, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variant = match self {
            Self::Refused { .. } => "Refused",
            Self::Cancelled { .. } => "Cancelled",
            Self::Fenced(_) => "Fenced",
        };
        f.debug_tuple(variant).field(self.error()).finish()
    }
}

impl<H, F> std::error::Error for RunError<H, F> {}

impl<H, R, A> fmt::Display for NotIssued<H, R, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<H, R, A> fmt::Debug for NotIssued<H, R, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("NotIssued").field(&self.error).finish()
    }
}

impl<H, R, A> std::error::Error for NotIssued<H, R, A> {}
