//! The finite controlled MCP client, and the peers that it talks to.
//!
//! A [`Peer`] is injected: a fake in this process, or a child that this library owns. Nothing here
//! reaches a real instrument, and passing against a fake admits none.

mod cancellation;
mod envelope;
mod peer;
#[cfg(unix)]
pub mod stdio;

pub use cancellation::Cancellation;
pub use peer::{Lane, Method, Peer, Request, RequestId, Unanswered};
