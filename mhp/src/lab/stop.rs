//! Stopping one device or all, wherever they were started.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::log::Fact;
use super::member::Member;
use super::run::Run;
use super::site::Site;
use super::{Lab, Step, neighbours};
use crate::record::{Error, ErrorKind, StopReport};
use crate::sync;

const LONGEST_REASON: usize = 1000;
const FIRST_PAUSE: Duration = Duration::from_millis(20);
/// How long other processes get to end their runs, once the one device that was meant has stopped.
const AFTERTHOUGHT: Duration = Duration::from_secs(1);

/// What came of stopping one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stopped {
    /// Its id. A process or a fleet that could not be asked is listed here too, as not stopped.
    pub device: String,
    /// Where it is reached.
    pub target: String,
    /// How the stop got there.
    pub route: Route,
    /// What the device said. `stopped` is true only if it observed that.
    #[serde(flatten)]
    pub report: StopReport,
}

/// How a stop got to a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Route {
    /// Over this process's own connection.
    Direct,
    /// Through another process that has the lab open.
    Relayed,
    /// No process of the lab was running its program, so that was started to stop the instrument.
    Started,
}

/// A request for a stop.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Call {
    /// An id or a target. None stops them all.
    device: Option<String>,
    reason: String,
}

/// A device's report, or `Err` with a stand-in where another process should know better.
type Answer = Result<Stopped, Stopped>;

impl Lab {
    /// Stops one device, in whichever process it runs, and ends the runs that have used it.
    /// The target of a device that some process has open will do for its id.
    ///
    /// # Errors
    /// Only if no process knows of the device. Whether it stopped is in the answer.
    pub fn estop(&self, id: &str, reason: &str) -> Result<Stopped, Error> {
        let answers = self.stop(&Call::new(Some(id), reason), |_| {});
        let own = self.site.known(id);
        let is_meant = |it: &Stopped| own.as_ref().is_none_or(|own| own.target() == it.target);
        // Other processes may each have a device of this name.
        (answers
            .into_iter()
            .filter(|it| it.device == id || it.target == id))
        .min_by_key(|it| (!is_meant(it), it.report.stopped))
        .ok_or_else(|| self.site.unknown(id))
    }

    /// Stops every device at once, opened here or not, and ends every run in every process.
    ///
    /// The answers are sorted by id. A device that says nothing within the lab's timeout is
    /// answered for, as not stopped.
    pub fn estop_all(&self, reason: &str) -> Vec<Stopped> {
        self.estop_all_with(reason, |_| {})
    }

    /// [`estop_all`](Self::estop_all), telling of each observed stop as soon as it is known.
    pub fn estop_all_with(&self, reason: &str, tell: impl FnMut(&Stopped)) -> Vec<Stopped> {
        self.stop(&Call::new(None, reason), tell)
    }

    fn stop(&self, call: &Call, mut tell: impl FnMut(&Stopped)) -> Vec<Stopped> {
        if let Some(plan) = self.run.plan() {
            let device = call.device.as_deref().unwrap_or("*");
            _ = plan.push(Step::stop(device, &call.reason));
            let target = self.target(device).unwrap_or_default();
            return vec![Stopped::failed(device, &target, "a plan stops nothing")];
        }
        let site = &self.site;
        site.halt_runs_for(call);
        let mut answers = BTreeMap::new();
        let mut deadline = Instant::now() + site.fleet.timeout();
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        // A device may be changing hands, so what nobody has answered for is tried again.
        for pause in (0..).map(|round| FIRST_PAUSE.saturating_mul(2u32.saturating_pow(round))) {
            let arrivals = site.stop_everywhere(call, &mut answers);
            while let Ok(answer) = arrivals.recv_timeout(left(deadline)) {
                if call.device.is_some() && answer.as_ref().is_ok_and(|it| it.report.stopped) {
                    deadline = deadline.min(Instant::now() + AFTERTHOUGHT);
                }
                merge(&mut answers, answer, &mut tell);
            }
            if answers.values().all(Result::is_ok) || left(deadline) <= pause {
                break;
            }
            sync::sleep(pause);
        }
        let answers = answers.into_values().map(|it| it.unwrap_or_else(|it| it));
        let answers: Vec<_> = answers.filter(|it| !it.is_all_clear()).collect();
        site.log_stops(&answers, &call.reason, Some(&self.run));
        answers
    }
}

type Answers = BTreeMap<(String, String), Answer>;

/// Keeps the best that is known of each device.
fn merge(answers: &mut Answers, answer: Answer, tell: &mut impl FnMut(&Stopped)) {
    let rank = |it: &Answer| {
        it.as_ref()
            .ok()
            .map(|it| (it.report.stopped, it.report.acknowledged))
    };
    let (Ok(stopped) | Err(stopped)) = &answer;
    let known = answers.get(&stopped.key());
    if known.is_none_or(|known| known.is_err() || rank(&answer) > rank(known)) {
        if stopped.report.stopped {
            tell(stopped);
        }
        answers.insert(stopped.key(), answer);
    }
}

impl Site {
    /// Starts every stop that `answers` lacks, and leaves a stand-in there for each.
    fn stop_everywhere(&self, call: &Call, answers: &mut Answers) -> Receiver<Answer> {
        let (sender, arrivals) = channel();
        let mut expect = |device: &str, target: &str| {
            let silence = Stopped::failed(device, target, "no answer came in time");
            answers
                .entry(silence.key())
                .or_insert(Err(silence))
                .is_err()
        };
        let lost = |what: &str, why: Error| _ = sender.send(Ok(Stopped::failed(what, "", why)));
        // What is open goes first, since it needs no disk.
        let open = self.in_hand(call);
        for member in &open {
            if expect(&member.id, member.target()) {
                start_stop(member.clone(), call, &sender);
            }
        }
        let doors = neighbours::list(self).map_err(|why| lost("(other processes)", why));
        for door in doors.unwrap_or_default() {
            let name = door.file_stem().unwrap_or_default().to_string_lossy();
            let name = format!("(process {})", name.split('-').next().unwrap_or_default());
            let target = door.display().to_string();
            expect(&name, &target);
            let (call, sender, patience) = (call.clone(), sender.clone(), self.fleet.timeout());
            in_parallel(move || {
                let asked = neighbours::ask(&door, &call, patience, |stopped| {
                    let route = match stopped.route {
                        Route::Direct => Route::Relayed,
                        route => route,
                    };
                    _ = sender.send(Ok(Stopped { route, ..stopped }));
                });
                let mut verdict = Stopped::failed(&name, &target, "");
                verdict.report.stop_error = asked.err().map(|why| format!("no answer: {why}"));
                _ = sender.send(Ok(verdict));
            });
        }
        let ids = match &call.device {
            Some(id) => Ok(Vec::from_iter(self.fleet.contains(id).then(|| id.clone()))),
            None => self.fleet.ids().map_err(|why| lost("(the fleet)", why)),
        };
        for id in ids.unwrap_or_default() {
            match self.member(&id) {
                Ok(member) if open.iter().any(|it| Arc::ptr_eq(it, &member)) => {}
                Ok(member) if expect(&id, member.target()) => start_stop(member, call, &sender),
                Ok(_) => {}
                Err(why) => lost(&id, why),
            }
        }
        arrivals
    }

    /// The devices of a call that this process has open, or alone knows of.
    fn in_hand(&self, call: &Call) -> Vec<Arc<Member>> {
        let mut members = self.members();
        members.retain(|it| call.covers(it) && (it.is_open() || it.is_guest()));
        members
    }

    /// What to say of the devices that only this process knows, should it end before they answer.
    pub(super) fn unanswered_guests(&self, call: &Call) -> Vec<Stopped> {
        let why = "the process that has it gave no answer for it";
        (self.guests().filter(|it| call.covers(it)))
            .map(|it| Stopped::failed(&it.id, it.target(), why))
            .collect()
    }

    pub(super) fn stop_for_neighbour(&self, call: &Call, mut tell: impl FnMut(&Stopped)) {
        self.halt_runs_for(call);
        let (sender, arrivals) = channel();
        for member in self.in_hand(call) {
            start_stop(member, call, &sender);
        }
        drop(sender);
        let answers: Vec<_> = arrivals
            .into_iter()
            .flatten()
            .inspect(|it| tell(it))
            .collect();
        self.log_stops(&answers, &call.reason, None);
    }

    fn halt_runs_for(&self, call: &Call) {
        self.halt_runs(call.device.as_deref(), &call.reason);
        for member in self.in_hand(call).iter().filter(|_| call.device.is_some()) {
            self.halt_runs(Some(&member.id), &call.reason);
        }
    }

    pub(super) fn halt_runs(&self, device: Option<&str>, reason: &str) {
        (self.runs().iter())
            .filter(|run| device.is_none_or(|device| run.has_used(device)))
            .for_each(|run| run.halt(reason));
    }

    /// Writes each stop to the run that made it, and to every run that has used the device.
    pub(super) fn log_stops(&self, answers: &[Stopped], reason: &str, by: Option<&Arc<Run>>) {
        for run in self.runs() {
            let is_author = by.is_some_and(|by| Arc::ptr_eq(by, &run));
            let mut concerning = answers
                .iter()
                .filter(|it| is_author || run.has_used(&it.device))
                .peekable();
            if let (Some(journal), Some(_)) = (run.journal(), concerning.peek()) {
                concerning.for_each(|it| journal.record(Fact::stop(it, reason)));
                journal.sync();
            }
        }
    }
}

fn start_stop(member: Arc<Member>, call: &Call, sender: &Sender<Answer>) {
    let (reason, sender) = (call.reason.clone(), sender.clone());
    in_parallel(move || {
        let (route, report) = member.stop(&reason);
        let is_elsewhere = (report.as_ref()).is_err_and(|why| why.kind() == ErrorKind::DeviceBusy);
        let stopped = Stopped::of(&member, route, report);
        _ = sender.send(match is_elsewhere {
            true => Err(Stopped::failed(&member.id, member.target(), ELSEWHERE)),
            false => Ok(stopped),
        });
    });
}

const ELSEWHERE: &str = "another process has started it, and has not answered";

/// Runs `work` on a thread of its own or, if none can be had, on this one.
fn in_parallel(work: impl FnOnce() + Clone + Send + 'static) {
    if sync::spawn("mhp-lab-stop", work.clone()).is_err() {
        work();
    }
}

impl Call {
    fn new(device: Option<&str>, reason: &str) -> Self {
        Self {
            device: device.map(str::to_owned),
            reason: reason.chars().take(LONGEST_REASON).collect(),
        }
    }

    fn covers(&self, member: &Member) -> bool {
        self.device
            .as_ref()
            .is_none_or(|it| *it == member.id || it == member.target())
    }
}

impl Stopped {
    pub(super) fn of(member: &Member, route: Route, report: Result<StopReport, Error>) -> Self {
        let mut stopped = Self::failed(&member.id, member.target(), "");
        stopped.route = route;
        match report {
            Ok(report) => {
                stopped.report = StopReport {
                    proof: None,
                    ..report
                }
            }
            Err(why) => stopped.report.stop_error = Some(why.to_string()),
        }
        stopped
    }

    fn failed(device: &str, target: &str, why: impl fmt::Display) -> Self {
        Self {
            device: device.to_owned(),
            target: target.to_owned(),
            route: Route::Direct,
            report: StopReport {
                stop_error: Some(why.to_string()),
                ..StopReport::default()
            },
        }
    }

    fn key(&self) -> (String, String) {
        (self.device.clone(), self.target.clone())
    }

    /// It stands for a process that has answered in full. No id starts with a bracket.
    fn is_all_clear(&self) -> bool {
        self.device.starts_with('(') && self.report.stop_error.is_none()
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}",
            self.device,
            super::log::tell_stop(&self.report)
        )
    }
}
