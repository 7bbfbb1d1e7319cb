//! The backend that rehearses: reads are real, and everything else becomes a step.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Step, Verdict, stand_in};
use crate::client::{Backend, Events, Fate, Trail};
use crate::driver::Descriptor;
use crate::lab::Lab;
use crate::lab::log::Request;
use crate::lab::member::Member;
use crate::record::{Digest, Error, ErrorKind, JobRecord, JobState, Obstacles, Operation};
use crate::record::{Outcome, Preview, StopReport};
use crate::runtime::{Consent, Order, Pace};

const JOB_PREFIX: &str = "plan_";

pub(in crate::lab) struct Planned {
    pub(super) lab: Lab,
    pub(super) member: Arc<Member>,
    descriptor: OnceLock<Descriptor>,
}

impl Planned {
    pub(in crate::lab) fn new(lab: Lab, member: Arc<Member>) -> Self {
        let descriptor = OnceLock::new();
        Self {
            lab,
            member,
            descriptor,
        }
    }

    /// What the device declares, as far as that can be read.
    pub(super) fn descriptor(&self) -> &Descriptor {
        self.descriptor.get_or_init(|| {
            let full = self.query("device/describe", json!({"detail": "full"}));
            crate::package::read_descriptor(&full.unwrap_or_default()).unwrap_or_default()
        })
    }

    /// A value of the type that the action returns.
    fn result_of(&self, action: &str) -> Value {
        let declared = self
            .descriptor()
            .actions
            .iter()
            .find(|it| it.name == action);
        declared.map_or(Value::Null, |it| stand_in::value(&it.returns))
    }

    /// The status of a job that was only planned.
    fn job(&self, id: &str) -> Option<Value> {
        let number: usize = id.strip_prefix(JOB_PREFIX)?.parse().ok()?;
        let step = (self.lab.run.plan()?.steps.lock())
            .get(number.checked_sub(1)?)?
            .clone();
        let job = JobRecord {
            id: id.into(),
            result: self.result_of(&step.request.name),
            action: step.request.name.into(),
            state: JobState::Done,
            progress: 1.0,
            ..JobRecord::default()
        };
        Some(json!({"job": job}))
    }

    /// Adds a step that passes if there is an answer, and hands that on.
    pub(super) fn judge<T>(&self, request: Request, answer: Result<T, Error>) -> Result<T, Error> {
        let mut step = Step::passing(request);
        if let Err(error) = answer.as_ref().map_err(Error::clone) {
            step.verdict = Verdict::Refused { error };
        }
        self.push(step).and(answer)
    }

    fn push(&self, step: Step) -> Result<usize, Error> {
        self.lab.run.check_may_act()?;
        self.lab.run.plan().map_or(Ok(0), |plan| plan.push(step))
    }

    pub(super) fn dry_run(&self, order: &Order) -> Result<Preview, Error> {
        // Nobody has confirmed it, and the gate must say whether somebody would have to.
        let mut order = Cow::Borrowed(order);
        if order.consent != Consent::None {
            order.to_mut().consent = Consent::None;
        }
        let order = &*order;
        let connection = self.member.admit()?;
        let dry_run = |order: &Order| connection.backend().preview(order, false);
        let mut preview = match order.operation {
            Operation::Resume if self.job(&order.name).is_some() => Ok(self.unchecked(order)),
            _ => self.with_planned_method(order, dry_run),
        }?;
        preview.device = self.member.id.as_str().into();
        Ok(preview)
    }

    /// The order as it was given, where no gate can resolve it.
    fn unchecked(&self, order: &Order) -> Preview {
        let capability = Arc::from(&*order.name);
        Preview {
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
        }
    }

    /// An earlier step, had it run, might have closed the interlock or lifted the latch.
    fn may_yet_pass(&self, refusal: &Error) -> bool {
        use ErrorKind::{DeviceFault, EStopActive, InterlockOpen};
        matches!(refusal.kind(), InterlockOpen | EStopActive | DeviceFault)
            && self
                .lab
                .run
                .plan()
                .is_some_and(|plan| !plan.steps.lock().is_empty())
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
        let request = Request::of_query(&self.member.id, method, &params);
        let job = || self.job(params["id"].as_str()?);
        match (method, request) {
            ("methods/save", Some(request)) => return self.save(request, &params),
            ("methods/delete", Some(request)) => return self.retire(request, params),
            (_, Some(request)) => {
                return self.judge(request, self.query("jobs/status", params));
            }
            ("jobs/status", None) if let Some(job) = job() => return Ok(job),
            _ if method.starts_with("session/") || method.starts_with("sim/") => {
                let message = format!("a plan cannot call {method}, which changes the device");
                return Err(Error::new(ErrorKind::NotSupported, message));
            }
            _ => {}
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
            Err(why) if propose && self.may_yet_pass(&why) => Ok(self.unchecked(order)),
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
            (_, Operation::Invoke) => self.result_of(&order.name),
            _ => Value::Null,
        };
        let number = self.rehearse(order, dry)?;
        Ok(Trail {
            job: (order.operation == Operation::Invoke)
                .then(|| format!("{JOB_PREFIX}{number}").into()),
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
