//! A job, as its handler sees it.

use std::sync::Arc;
use std::time::Duration;

use crate::link::Fault;

/// The runtime, as a job's handler sees it. A run is named by its command's serial.
pub(crate) trait JobHost: Send + Sync {
    fn progress(&self, run: u64, fraction: f64);

    fn sleep(&self, run: u64, time: Duration) -> Result<(), Fault>;
}

/// The job that a handler is running. Pause, cancel and stop land in its checkpoints.
pub struct Job {
    pub(crate) host: Arc<dyn JobHost>,
    pub(crate) run: u64,
}

impl Job {
    /// Reports how far the job has come, from 0 to 1.
    pub fn progress(&self, fraction: f64) {
        self.host.progress(self.run, fraction);
    }

    /// Holds while the job is paused, and fails once it is cancelled or stopped. Pass the error
    /// on with `?`: the runtime then runs the stop.
    pub fn checkpoint(&self) -> Result<(), Fault> {
        self.sleep(Duration::ZERO)
    }

    /// A [`checkpoint`](Self::checkpoint) that takes at least `time`, unless it fails first.
    pub fn sleep(&self, time: Duration) -> Result<(), Fault> {
        self.host.sleep(self.run, time)
    }
}
