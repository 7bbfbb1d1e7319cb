//! The threads for calls that may block.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio::task::spawn_blocking;

use super::relay::Errand;
use super::routes::Refusal;

pub(super) const WORKERS: usize = 32;
/// Beside a longer call, the way to another thread and back is not worth saving.
const BRIEF: Duration = Duration::from_micros(250);

pub(super) struct Workers {
    places: Arc<Semaphore>,
    runner: mpsc::Sender<Errand>,
    was_brief: Arc<AtomicBool>,
}

impl Workers {
    pub(super) fn new(runner: mpsc::Sender<Errand>) -> Self {
        Self {
            places: Semaphore::new(WORKERS).into(),
            runner,
            was_brief: Arc::new(true.into()),
        }
    }

    pub(super) async fn enter(&self) -> Result<OwnedSemaphorePermit, Refusal> {
        enter(&self.places).await
    }

    /// The runner takes work that is alone and likely to be brief, since the sockets wait for it.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        place: OwnedSemaphorePermit,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let was_brief = self.was_brief.clone();
        let work = move || {
            let start = Instant::now();
            let done = work();
            was_brief.store(start.elapsed() < BRIEF, Relaxed);
            done
        };
        let is_alone = self.places.available_permits() == WORKERS - 1;
        if is_alone
            && self.was_brief.load(Relaxed)
            && let Ok(runner) = self.runner.try_reserve()
        {
            let (answer, answered) = oneshot::channel();
            runner.send(Box::new(move || {
                let done = work();
                drop(place);
                _ = answer.send(done);
            }));
            return answered.await.map_err(|_| Refusal::BROKEN);
        }
        on_thread(place, work).await
    }
}

pub(super) async fn enter(lane: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Refusal> {
    (lane.clone().acquire_owned().await).map_err(|_| Refusal::BROKEN)
}

/// The work keeps its place in its lane until it ends, whether or not its caller stays.
pub(super) async fn on_thread<T: Send + 'static>(
    place: OwnedSemaphorePermit,
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Refusal> {
    let done = spawn_blocking(move || {
        let _place = place;
        work()
    });
    done.await.map_err(|_| Refusal::BROKEN)
}
