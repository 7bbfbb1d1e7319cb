//! The backend that writes to the run log around a device's own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::log::{Ending, Fact, Request};
use super::member::{Connection, Member};
use super::{Lab, Stopped, underway};
use crate::client::{Backend, Events, Fate, Trail};
use crate::record::{Error, ErrorKind, Operation, Preview, StopReport};
use crate::runtime::{Order, Pace};

/// The longest that a wait holds on to a connection that the lab may have let go of.
const SLICE: Duration = Duration::from_millis(250);

pub(super) struct Logged {
    pub(super) lab: Lab,
    pub(super) member: Arc<Member>,
}

impl Logged {
    /// Logs an effect that is about to leave, and gives its number. An error must refuse it.
    fn announce(&self, request: Request) -> Result<u64, Error> {
        let journal = self.lab.run.journal();
        journal.map_or(Ok(0), |journal| journal.commit(Fact::Effect(request)))
    }

    fn conclude(&self, effect: u64, ending: Ending) {
        self.notice(ending.error.as_ref());
        self.lab
            .run
            .record(Fact::outcome(&self.member.id, effect, ending));
    }

    /// A stop that was made at the device itself shows only in what it refuses.
    fn notice(&self, error: Option<&Error>) {
        if error.is_some_and(|error| error.kind() == ErrorKind::EStopActive) {
            self.lab.run.halt(&format!("{} is stopped", self.member.id));
        }
    }

    fn sample(&self, values: Map<String, Value>) {
        if let Some(journal) = self.lab.run.journal() {
            journal.sample(&self.member.id, values);
        }
    }

    /// Logs what is new of a command.
    fn learn(&self, connection: &Connection, trail: &Trail) {
        self.member.underway.update(&self.member, connection, trail);
        self.notice(trail.error());
    }
}

impl Backend for Logged {
    fn query(&self, method: &str, params: Value) -> Result<Value, Error> {
        let Some(request) = Request::of_query(&self.member.id, method, &params) else {
            let mut answer = self.member.connect()?.backend().query(method, params)?;
            match (method, &answer["values"]) {
                ("device/describe", _) => self.member.relabel(&mut answer),
                ("signals/read", Value::Object(values)) => self.sample(values.clone()),
                _ => {}
            }
            return Ok(answer);
        };
        // Holding a job back is like a stop: no failure of the log stands in its way.
        let is_protective = method.starts_with("jobs/");
        let effect = match self.announce(request) {
            Err(why) if !is_protective => return Err(why),
            effect => effect.ok(),
        };
        let connection = match is_protective {
            true => self.member.connect(),
            false => self
                .lab
                .run
                .check_may_act()
                .and_then(|()| self.member.admit()),
        };
        let was_sent = connection.is_ok();
        let answer = connection.and_then(|it| it.backend().query(method, params));
        if let Some(effect) = effect {
            self.conclude(effect, Ending::of_answer(&answer, was_sent));
        }
        answer
    }

    fn read(&self, signal: &str) -> Result<Value, Error> {
        let value = self.member.connect()?.backend().read(signal)?;
        self.sample(Map::from_iter([(signal.to_owned(), value.clone())]));
        Ok(value)
    }

    fn preview(&self, order: &Order, propose: bool) -> Result<Preview, Error> {
        let may_ask = if propose {
            self.lab.run.check_may_act()
        } else {
            Ok(())
        };
        let connection = may_ask.and_then(|()| self.member.admit());
        let mut preview = connection.and_then(|it| it.backend().preview(order, propose));
        match &mut preview {
            Ok(preview) => preview.device = self.member.id.as_str().into(),
            Err(why) if propose => {
                if let Ok(effect) = self.announce(Request::of_order(&self.member.id, order)) {
                    self.conclude(effect, Ending::refused(why));
                }
            }
            Err(_) => {}
        }
        preview
    }

    fn confirm(&self, preview: &Preview, ask: Box<dyn FnOnce() -> bool + '_>) -> bool {
        let request = Request {
            approved: ask(),
            ..Request::of_preview(preview)
        };
        let approved = request.approved;
        self.lab.run.record(Fact::Confirmation(request));
        approved
    }

    fn issue(&self, order: &Order, pace: Pace) -> Result<Trail, Error> {
        let connection = self.member.admit();
        let mut request = Request::of_order(&self.member.id, order);
        // Only the device knows which version, and so which parameters, a method's name stands for.
        if let (Some(_), Ok(connection)) = (&request.method, &connection)
            && let Ok(preview) = connection.backend().preview(order, false)
        {
            request.resolve(&preview);
        }
        let effect = self.announce(request.clone())?;
        let issued = connection.and_then(|connection| {
            // A resume and a reset are safe to repeat.
            let may_be_owed = matches!(order.operation, Operation::Write | Operation::Invoke);
            let debts = self.member.debts.as_ref().filter(|_| may_be_owed);
            let run = self.lab.run_id().unwrap_or_default();
            let note = debts.map(|it| it.incur(&request, run)).transpose()?;
            let may_act = self.lab.run.check_may_act();
            let mut issued = may_act.and_then(|()| connection.backend().issue(order, pace));
            note.into_iter().for_each(|note| note.attach(&mut issued));
            issued
        });
        match (&issued, self.lab.run.journal()) {
            (Ok(trail), Some(journal)) => {
                self.notice(trail.error());
                if order.operation == Operation::Reset && trail.error().is_none() {
                    self.lab.run.note_reset();
                }
                self.member
                    .underway
                    .begin(&self.member, journal, effect, trail);
            }
            (Err(why), _) => self.conclude(effect, Ending::refused(why)),
            (Ok(_), None) => {}
        }
        issued
    }

    fn follow(&self, trail: &mut Trail, patience: Option<Duration>) {
        let deadline = patience.and_then(|patience| Instant::now().checked_add(patience));
        let left = || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        while let Some(connection) = self.member.current() {
            connection
                .backend()
                .follow(trail, Some(left().map_or(SLICE, |left| left.min(SLICE))));
            self.learn(&connection, trail);
            if !matches!(trail.fate, Fate::Running) || left() == Some(Duration::ZERO) {
                return;
            }
        }
        trail.fate = underway::abandoned();
    }

    fn reconcile(&self, trail: &mut Trail) {
        let can_be_named = trail.command.is_some() || trail.job.is_some();
        if can_be_named && let Ok(connection) = self.member.connect() {
            connection.backend().reconcile(trail);
            self.learn(&connection, trail);
        }
    }

    fn note_persons_word(&self) {
        let mut request = Request::new(&self.member.id, "recover", "", &Value::Null);
        request.approved = true;
        self.lab.run.record(Fact::Confirmation(request));
    }

    fn estop(&self, reason: &str) -> Result<StopReport, Error> {
        let site = &self.lab.site;
        site.halt_runs(Some(&self.member.id), reason);
        let (route, report) = self.member.stop(reason);
        if (report.as_ref()).is_err_and(|why| why.kind() == ErrorKind::DeviceBusy) {
            return Ok(self.lab.estop(&self.member.id, reason)?.report);
        }
        let stopped = Stopped::of(&self.member, route, report.clone());
        site.log_stops(&[stopped], reason, Some(&self.lab.run));
        report
    }

    fn subscribe(&self) -> Result<Events, Error> {
        self.member.connect()?.backend().subscribe()
    }

    fn release(&self) {
        if let Some(connection) = self.member.current() {
            connection.backend().release();
        }
    }

    fn desert(&self) {
        if let Some(connection) = self.member.current() {
            connection.backend().desert();
        }
    }
}
