//! A job, as its handler sees it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::link::Fault;
use crate::record::Artifact;

/// The runtime, as a job's handler sees it. A run is named by its command's serial.
pub(crate) trait JobHost: Send + Sync {
    fn progress(&self, run: u64, fraction: f64);

    fn sleep(&self, run: u64, time: Duration) -> Result<(), Fault>;

    /// Holds room for one artifact, and gives its number.
    fn preflight(&self, run: u64, max_bytes: usize) -> Result<u64, Fault>;

    /// Fills that room. Nobody can read it until the run is done.
    fn stage(
        &self,
        run: u64,
        room: u64,
        media_type: &str,
        bytes: Vec<u8>,
        metadata: Map<String, Value>,
    ) -> Result<Artifact, Fault>;
}

/// The job that a handler is running. Pause, cancel and stop land in its checkpoints.
///
/// [`driver`](crate::driver) has an example.
pub struct Job {
    pub(crate) host: Arc<dyn JobHost>,
    pub(crate) run: u64,
}

opaque_debug!(Job);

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
