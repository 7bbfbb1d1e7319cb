//! What came of this session's scripts.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::lab::script::Report;
use crate::record::{Error, ErrorKind};
use crate::sync::Mutex;

const MOST_IN_BACKGROUND: usize = 16;
const MOST_KEPT: usize = 64;

pub(super) struct Reports {
    /// By run, oldest first. One that still runs has no report.
    latest: Mutex<VecDeque<(String, Option<Report>)>>,
    places: Arc<Semaphore>,
}

impl Default for Reports {
    fn default() -> Self {
        Self {
            latest: Mutex::default(),
            places: Semaphore::new(MOST_IN_BACKGROUND).into(),
        }
    }
}

impl Reports {
    /// The right to run one script in the background.
    pub(super) fn place(&self) -> Result<OwnedSemaphorePermit, Error> {
        self.places.clone().try_acquire_owned().map_err(|_| {
            let message = format!("{MOST_IN_BACKGROUND} scripts are running; wait for one to end");
            Error::new(ErrorKind::DeviceBusy, message)
        })
    }

    pub(super) fn expect(&self, run: &str) {
        self.latest.lock().push_back((run.to_owned(), None));
    }

    pub(super) fn keep(&self, report: &Report) {
        let (run, mut latest) = (report.run.clone().unwrap_or_default(), self.latest.lock());
        latest.retain(|(id, _)| *id != run);
        latest.push_back((run, Some(report.clone())));
        if latest.len() > MOST_KEPT
            && let Some(oldest) = latest.iter().position(|(_, report)| report.is_some())
        {
            latest.remove(oldest);
        }
    }

    pub(super) fn get(&self, run: &str) -> Option<Value> {
        let latest = self.latest.lock();
        Some(match &latest.iter().find(|(id, _)| id == run)?.1 {
            Some(report) => json!(report),
            None => json!({"run": run, "state": "running"}),
        })
    }
}
