//! Plans: what a program would do, with each gate's verdict.

mod methods;
mod planned;
mod stand_in;

use std::fmt;

use parking_lot::Mutex;
use serde::Serialize;

pub(super) use planned::Planned;

use super::log::Request;
use crate::methods::Record;
use crate::record::{Error, ErrorKind, Obstacles};

const MOST_STEPS: usize = 10_000;

/// One thing that a plan would do. It displays as one line.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The request, as the device would run it if it passed.
    #[serde(flatten)]
    pub request: Request,
    /// What the gate said.
    #[serde(flatten)]
    pub verdict: Verdict,
}

/// What a device's gate said of a step, as things stand now.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "verdict", rename_all = "lowercase")]
pub enum Verdict {
    /// It would run, once these are met. A needed approval is one of them.
    Passes(Obstacles),
    /// It would be refused.
    Refused {
        /// The gate's own error.
        error: Error,
    },
}

impl Step {
    pub(super) fn stop(device: &str, reason: &str) -> Self {
        Self::passing(Request::new(device, "estop", "", &reason.into()))
    }

    fn passing(request: Request) -> Self {
        let verdict = Verdict::Passes(Obstacles::default());
        Self { request, verdict }
    }

    /// Whether a person would have to confirm it.
    pub fn needs_approval(&self) -> bool {
        matches!(&self.verdict, Verdict::Passes(obstacles) if obstacles.needs_approval)
    }

    /// Why it would be refused.
    pub fn refusal(&self) -> Option<&Error> {
        match &self.verdict {
            Verdict::Passes(_) => None,
            Verdict::Refused { error } => Some(error),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.request)?;
        let obstacles = match &self.verdict {
            Verdict::Refused { error } => return write!(f, "refused: {error}"),
            Verdict::Passes(obstacles) => obstacles,
        };
        f.write_str(if obstacles.needs_approval {
            "a person must confirm"
        } else {
            "passes"
        })?;
        (obstacles.lease_held_by.iter()).try_for_each(|by| write!(f, "; {by} holds the lease"))?;
        (obstacles.busy_now.iter()).try_for_each(|busy| write!(f, "; for now, {busy}"))
    }
}

#[derive(Default)]
pub(super) struct Plan {
    steps: Mutex<Vec<Step>>,
    /// The methods that it would have saved or retired, by device, in order.
    methods: Mutex<Vec<(String, Record)>>,
}

impl Plan {
    pub(super) fn steps(&self) -> Vec<Step> {
        self.steps.lock().clone()
    }

    /// Gives the step's number, from 1.
    pub(super) fn push(&self, step: Step) -> Result<usize, Error> {
        let mut steps = self.steps.lock();
        if steps.len() == MOST_STEPS {
            let message = format!("the plan has more than {MOST_STEPS} steps; plan a part of it");
            return Err(Error::new(ErrorKind::Failed, message));
        }
        steps.push(step);
        Ok(steps.len())
    }
}
