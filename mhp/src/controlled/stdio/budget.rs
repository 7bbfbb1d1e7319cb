//! The ceilings of one owned child.

use std::time::Duration;

use super::StdioError;
use crate::controlled::envelope;

/// The last identities, which only protective requests may take.
pub(super) const PROTECTIVE_IDENTITIES: usize = 4;

/// Limits on the software, not on an instrument. The default is the ceiling: a field may be
/// lowered, never raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StdioBudget {
    /// One incoming frame, without its line end: 16 MiB.
    pub frame_bytes: usize,
    /// Uncollected responses, the frame being read and its decoded copy, together: 32 MiB.
    pub retained_bytes: usize,
    /// One outgoing frame: 64 KiB.
    pub outgoing_bytes: usize,
    /// The response to `initialize`: 64 KiB.
    pub initialization_bytes: usize,
    /// A request or notification from the child, or our reply to it: 4 KiB.
    pub control_bytes: usize,
    /// The end of stderr that is kept: 64 KiB.
    pub stderr_bytes: usize,
    /// Request ids in the owner's life: 4,096. The handshake takes one; the last four are protective.
    pub identities: usize,
    /// Requests and notifications from the child in any second: 64.
    pub control_per_second: usize,
    /// The same, while one request is pending: 1,024.
    pub control_per_request: usize,
    /// From the first exchange to the end of the handshake: 2,000 ms.
    pub handshake: Duration,
    /// To write one whole frame: 100 ms.
    pub write: Duration,
    /// From closing stdin to `SIGTERM`: 250 ms.
    pub grace: Duration,
    /// From `SIGTERM` to `SIGKILL`: 250 ms.
    pub term: Duration,
    /// From `SIGKILL` to `RETIREMENT_UNCONFIRMED`: 500 ms.
    pub kill: Duration,
}

impl Default for StdioBudget {
    fn default() -> Self {
        Self {
            frame_bytes: envelope::BOUNDS.max_bytes,
            retained_bytes: 32 << 20,
            outgoing_bytes: 64 << 10,
            initialization_bytes: 64 << 10,
            control_bytes: 4 << 10,
            stderr_bytes: 64 << 10,
            identities: 4096,
            control_per_second: 64,
            control_per_request: 1024,
            handshake: Duration::from_millis(2000),
            write: Duration::from_millis(100),
            grace: Duration::from_millis(250),
            term: Duration::from_millis(250),
            kill: Duration::from_millis(500),
        }
    }
}

impl StdioBudget {
    pub(super) fn check(&self) -> Result<(), StdioError> {
        let ceiling = Self::default();
        macro_rules! at_least {
            ($least:expr => $($field:ident)+) => {$(
                let range = $least..=ceiling.$field;
                if !range.contains(&self.$field) {
                    return Err(StdioError::Budget {
                        field: stringify!($field),
                        range: format!("{range:?}"),
                    });
                }
            )+};
        }
        at_least!(1 => frame_bytes retained_bytes outgoing_bytes initialization_bytes);
        at_least!(1 => control_bytes stderr_bytes control_per_second control_per_request);
        at_least!(PROTECTIVE_IDENTITIES + 2 => identities);
        at_least!(Duration::from_millis(1) => handshake write grace term kill);
        Ok(())
    }
}

/// Holds `amount` to the budget's field of that name.
macro_rules! within {
    ($budget:expr, $field:ident, $amount:expr) => {
        match $budget.$field {
            most if $amount > most => Err(format!(
                "the budget's `{}` of {most} was exceeded",
                stringify!($field)
            )),
            _ => Ok(()),
        }
    };
}
pub(super) use within;
