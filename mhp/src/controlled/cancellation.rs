//! How a caller gives up on a request from another thread.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::sync::Mutex;

/// Gives up on a request. Clones share one state, which may serve several requests in turn.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<Shared>);

#[derive(Default)]
struct Shared {
    withdrawn: AtomicBool,
    cancelled: AtomicBool,
    wake: Mutex<Option<Box<dyn FnOnce() + Send>>>,
}

impl Cancellation {
    /// Keeps the request from leaving, if it has not yet. One that has left is still awaited.
    pub fn withdraw(&self) {
        self.0.withdrawn.store(true, Ordering::SeqCst);
    }

    /// Withdraws the request, and abandons it if it has left.
    pub fn cancel(&self) {
        self.withdraw();
        self.0.cancelled.store(true, Ordering::SeqCst);
        let wake = self.0.wake.lock().take();
        if let Some(wake) = wake {
            wake();
        }
    }

    /// Whether the request must not leave. A peer checks this just before its first byte.
    pub fn is_withdrawn(&self) -> bool {
        self.0.withdrawn.load(Ordering::SeqCst)
    }

    /// Whether the caller has stopped waiting.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    /// Replaces what a later [`cancel`](Self::cancel) calls. A waiter sets this first, then checks
    /// [`is_cancelled`](Self::is_cancelled).
    pub fn on_cancel(&self, wake: impl FnOnce() + Send + 'static) {
        *self.0.wake.lock() = Some(Box::new(wake));
    }
}

impl fmt::Debug for Cancellation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cancellation")
            .field("withdrawn", &self.is_withdrawn())
            .field("cancelled", &self.is_cancelled())
            .finish()
    }
}
