//! A job, as its handler sees it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::codec::json;
use crate::link::Fault;
use crate::record::Artifact;

/// The most JSON in the details of one progress report.
const MOST_DETAIL_BYTES: usize = 4096;
/// Hosts merge the details into records that have these keys.
const RESERVED: &str = "action device event job method progress project seq state ts";

/// The runtime, as a job's handler sees it. A run is named by its command's serial.
pub(crate) trait JobHost: Send + Sync {
    fn progress(&self, run: u64, fraction: f64, details: Map<String, Value>);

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
        self.host.progress(self.run, fraction, Map::new());
    }

    /// Reports [`progress`](Self::progress), and gives subscribers `details` with it. Each call is
    /// announced, even if the fraction is as before.
    ///
    /// Details of over 4,096 bytes, or with a name that hosts use (`action`, `device`, `event`,
    /// `job`, `method`, `progress`, `project`, `seq`, `state` or `ts`), never fail the job: they
    /// are replaced by `details_omitted`, which says why.
    ///
    /// ```
    /// # fn report(job: &mhp::Job, cycle: u32) {
    /// job.progress_with(0.4, [("cycle", cycle.into()), ("phase", "anneal".into())]);
    /// # }
    /// ```
    pub fn progress_with<'a>(
        &self,
        fraction: f64,
        details: impl IntoIterator<Item = (&'a str, Value)>,
    ) {
        let details = details
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value));
        let details = sendable(details.collect())
            .unwrap_or_else(|why| Map::from_iter([("details_omitted".to_owned(), why.into())]));
        self.host.progress(self.run, fraction, details);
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

fn sendable(details: Map<String, Value>) -> Result<Map<String, Value>, String> {
    match RESERVED.split(' ').find(|name| details.contains_key(*name)) {
        Some(name) => Err(format!("hosts use the name `{name}`; rename that detail")),
        None if json::size(&details) > MOST_DETAIL_BYTES => Err(format!(
            "they take over {MOST_DETAIL_BYTES} bytes; put data in a signal or an artifact"
        )),
        None => Ok(details),
    }
}
