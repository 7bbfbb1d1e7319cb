//! The conformance suite's view of a link.

use std::fmt::Debug;

/// Watches what a driver does with its link, and can lose a reply.
pub(crate) trait Tap: Debug + Send + Sync {
    /// It may hold the calling thread at `HandlerBegins` and `EffectEnded`, where no lock is held.
    fn note(&self, moment: Moment<'_>);

    /// Whether the replies to the effect that is under way are lost.
    fn loses_reply(&self) -> bool;
}

/// Something that a driver did.
pub(crate) enum Moment<'a> {
    HandlerBegins,
    HandlerEnded,
    EffectBegins,
    /// A frame of the effect that is under way.
    Frame(&'a str),
    EffectEnded,
    Stop,
    Observation,
}
