//! The backend that rehearses: reads are real, and everything else becomes a step.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use super::Lab;
use super::log::Request;
use super::member::Member;
use crate::client::{Backend, Events, Fate, Trail};
use crate::record::{Digest, Error, ErrorKind, Obstacles, Operation, Outcome, Preview, StopReport};
use crate::runtime::{Order, Pace};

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
pub(super) struct Plan(Mutex<Vec<Step>>);

impl Plan {
    pub(super) fn steps(&self) -> Vec<Step> {
        self.0.lock().clone()
    }

    /// Gives the step's number, from 1.
    pub(super) fn push(&self, step: Step) -> Result<usize, Error> {
        let mut steps = self.0.lock();
        if steps.len() == MOST_STEPS {
            let message = format!("the plan has more than {MOST_STEPS} steps; plan a part of it");
            return Err(Error::new(ErrorKind::Failed, message));
        }
        steps.push(step);
        Ok(steps.len())
    }
}

pub(super) struct Planned {
    lab: Lab,
    member: Arc<Member>,
}

impl Planned {
    pub(super) fn new(lab: Lab, member: Arc<Member>) -> Self {
        Self { lab, member }
    }

    fn push(&self, step: Step) -> Result<usize, Error> {
        self.lab.run.check_may_act()?;
        self.lab.run.plan().map_or(Ok(0), |plan| plan.push(step))
    }

    fn dry_run(&self, order: &Order) -> Result<Preview, Error> {
        let mut preview = self.member.admit()?.backend().preview(order, false)?;
        preview.device = self.member.id.as_str().into();
        Ok(preview)
    }

    /// An earlier step, had it run, might have closed the interlock or lifted the latch.
    fn may_yet_pass(&self, refusal: &Error) -> bool {
        use ErrorKind::{DeviceFault, EStopActive, InterlockOpen};
        matches!(refusal.kind(), InterlockOpen | EStopActive | DeviceFault)
            && self
                .lab
                .run
                .plan()
                .is_some_and(|plan| !plan.0.lock().is_empty())
    }

    /// Adds the order as a step. An error is a refusal that the real run would surely meet.
    fn rehearse(&self, order: &Order, dry: Result<Preview, Error>) -> Result<usize, Error> {
        let mut request = Request::of_order(&self.member.id, order);
        request.approved = false;
        let (verdict, certain) = match dry {
            Ok(preview) => {
                request.resolve(&preview);
                (Verdict::Passes(preview.obstacles), None)
            }
            Err(error) => {
                let certain = (!self.may_yet_pass(&error)).then(|| error.clone());
                (Verdict::Refused { error }, certain)
            }
        };
        let number = self.push(Step { request, verdict })?;
        certain.map_or(Ok(number), Err)
    }
}

impl Backend for Planned {
    fn query(&self, method: &str, params: Value) -> Result<Value, Error> {
        if let Some(request) = Request::of_query(&self.member.id, method, &params) {
            self.push(Step::passing(request))?;
            return Ok(json!({"planned": true}));
        }
        let mut answer = self.member.connect()?.backend().query(method, params)?;
        if method == "device/describe" {
            self.member.relabel(&mut answer);
        }
        Ok(answer)
    }

    fn read(&self, signal: &str) -> Result<Value, Error> {
        self.member.connect()?.backend().read(signal)
    }

    fn preview(&self, order: &Order, propose: bool) -> Result<Preview, Error> {
        match self.dry_run(order) {
            Err(why) if propose && self.may_yet_pass(&why) => {
                let capability = Arc::from(&*order.name);
                Ok(Preview {
                    device: self.member.id.as_str().into(),
                    operation: order.operation,
                    digest: Digest::new(order.operation, &capability, &order.input, &Value::Null),
                    capability,
                    input: order.input.clone(),
                    method: None,
                    project: None,
                    obstacles: Obstacles::default(),
                    method_hint: None,
                    approval_id: None,
                })
            }
            Err(why) if propose => self.rehearse(order, Err(why.clone())).and(Err(why)),
            preview => preview,
        }
    }

    fn confirm(&self, _: &Preview, _: Box<dyn FnOnce() -> bool + '_>) -> bool {
        true
    }

    fn issue(&self, order: &Order, _: Pace) -> Result<Trail, Error> {
        let dry = self.dry_run(order);
        let result = match (&dry, order.operation) {
            (Ok(preview), Operation::Write) => preview.input.clone(),
            _ => Value::Null,
        };
        let number = self.rehearse(order, dry)?;
        Ok(Trail {
            job: (order.operation == Operation::Invoke).then(|| format!("plan_{number}").into()),
            fate: Fate::Told(Outcome::Done, Ok(result)),
            ..Trail::default()
        })
    }

    fn follow(&self, _: &mut Trail, _: Option<Duration>) {}

    fn reconcile(&self, _: &mut Trail) {}

    fn estop(&self, reason: &str) -> Result<StopReport, Error> {
        self.push(Step::stop(&self.member.id, reason))?;
        Ok(StopReport {
            acknowledged: true,
            stop_error: Some("a plan stops nothing".into()),
            ..StopReport::default()
        })
    }

    fn subscribe(&self) -> Result<Events, Error> {
        self.member.connect()?.backend().subscribe()
    }

    fn release(&self) {}
}
