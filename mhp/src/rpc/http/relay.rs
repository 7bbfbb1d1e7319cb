//! Two threads that take turns at the executor, so that a lone call wakes no other thread.
//!
//! The runner drives the executor, and steps out of it for an errand. The standby looks in every
//! millisecond and drives it while an errand lasts, so a stop is read even if that one hangs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, Thread};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Runtime as Executor;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;

const TICK: Duration = Duration::from_millis(1);

pub(super) type Errand = Box<dyn FnOnce() + Send>;

pub(super) struct Relay {
    /// Whoever has the lock drives it. It is gone once the server has ended.
    executor: Mutex<Option<Executor>>,
    /// How often the runner has stepped out or back in, and so odd during an errand.
    steps: watch::Sender<u64>,
    closing: watch::Receiver<bool>,
}

impl Relay {
    pub(super) fn new(executor: Executor, closing: watch::Receiver<bool>) -> Self {
        Self {
            executor: Mutex::new(Some(executor)),
            steps: watch::Sender::new(0),
            closing,
        }
    }

    /// Is the runner, until the server closes.
    pub(super) fn run(&self, mut errands: mpsc::Receiver<Errand>, standby: &Thread) {
        let mut closing = self.closing.clone();
        let mut next = async || {
            tokio::select! {
                biased;
                Some(errand) = errands.recv() => return Some(errand),
                _ = closing.wait_for(|closing| *closing) => errands.close(),
            }
            errands.try_recv().ok()
        };
        let mut drive = || self.executor.lock().as_ref()?.block_on(next());
        while let Some(errand) = drive() {
            self.steps.send_modify(|steps| *steps += 1);
            standby.unpark();
            // Its caller sees that no answer came.
            _ = catch_unwind(AssertUnwindSafe(errand));
            self.steps.send_modify(|steps| *steps += 1);
        }
    }

    /// Is the standby, and then sees `serving` to its end. Unpark this thread after closing.
    pub(super) fn stand_by(&self, serving: JoinHandle<()>) {
        let mut seen = 0;
        while !*self.closing.borrow() {
            let steps = *self.steps.borrow();
            if std::mem::replace(&mut seen, steps) != steps {
                thread::sleep(TICK);
            } else if steps.is_multiple_of(2) {
                thread::park();
            } else if let Some(Some(executor)) = self.executor.try_lock().as_deref() {
                executor.block_on(self.relief(steps));
            }
        }
        if let Some(executor) = self.executor.lock().take() {
            _ = executor.block_on(serving);
            // A handler may hang for good.
            executor.shutdown_background();
        }
    }

    /// Ends when the runner is back from the errand that made this step, or the server closes.
    async fn relief(&self, step: u64) {
        let (mut steps, mut closing) = (self.steps.subscribe(), self.closing.clone());
        tokio::select! {
            _ = steps.wait_for(|steps| *steps != step) => {}
            _ = closing.wait_for(|closing| *closing) => {}
        }
    }
}
