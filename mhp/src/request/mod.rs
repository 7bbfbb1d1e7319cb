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
//!
//! ```
//! # use mhp_fixtures::pump::{Dose, Pump};
//! # let device = Pump::simulated(Default::default()).0.start()?;
//! use mhp::{Outcome, RunError};
//!
//! // `run` goes through every state. A refusal gives the `Control` back.
//! let flood = device.control()?.invoke(Pump::DISPENSE, Dose { volume: 99.0 });
//! let Err(RunError::Refused { control, .. }) = flood.run() else { unreachable!() };
//!
//! // One state at a time:
//! let unissued = control.invoke(Pump::DISPENSE, Dose { volume: 0.2 });
//! let pending = unissued.issue()?;
//! let retired = pending.settle()?;
//! assert_eq!(retired.outcome(), Outcome::Done);
//! let (_control, dispensed) = retired.finish()?;
//! assert_eq!(dispensed.volume, 0.2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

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
