//! The states of a request, and the ledger under them.
//!
//! A [`Control`] is the right to cause effects. A request takes it by value, so no second
//! request can be built until the first one's outcome is known.
//!
//! ```text
//!  Control ─▶ Unissued ─issue─▶ Pending ─wait─▶ Retired ─▶ Control + outcome + receipt
//!                ▲  │              │               ▲
//!                └──┘              ▼               │ reconcile: the device's own receipt
//!      provably nothing left     Fenced ───────────┘
//!                                  └─ recover_without_outcome(StopProof | PersonsWord) ─▶ Control
//! ```
//!
//! The same states serve a caller that drives a device and a handler that drives its link.

mod control;
mod failure;
mod fenced;
mod guidance;
mod ledger;
mod pending;
mod protocol;
mod retired;
mod unissued;

pub use control::Control;
pub use failure::{NotIssued, RunError};
pub use fenced::Fenced;
pub(crate) use ledger::{Latch, Ledger, Settled, Ticket};
pub use pending::{Pending, Progress};
pub(crate) use protocol::{Advance, Ending, Flight, Issuable, Request, Target, Yield};
pub use protocol::{Cleared, Gives, NeedsApproval, Nothing};
pub use retired::Retired;
pub use unissued::Unissued;
