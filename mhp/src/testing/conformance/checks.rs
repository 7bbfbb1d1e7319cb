//! The suite's checks, capability by capability.

use std::any::TypeId;
use std::cell::Cell;
use std::time::Duration;

use serde_json::{Value, json};

use super::Conformance;
use super::inputs::{Expected, typical, variations};
use super::report::{Report, Shortfall, Verdict, require};
use super::trial::{Awaited, Ended, Trial};
use super::watch::{Mishap, Seen};
use crate::driver::{Approval, Driver, Guard, Source};
use crate::link::{Fault, Operator};
use crate::package::Tier;
use crate::record::{DeviceState, Error, ErrorKind, Operation, Outcome};
use crate::runtime::Order;
use crate::shape::Shape;

/// Of one handler's effects, only the first so many each get a lost reply and a stop.
const MOST_EFFECTS: usize = 32;
/// How long a long action gets before it is stopped: as an example, and at a bound.
const EXAMPLE_TIME: Duration = Duration::from_secs(2);
const BOUND_TIME: Duration = Duration::from_millis(100);

/// A setting or an action, under the suite.
struct Subject<'a, 'b, D: Driver> {
    suite: &'a Conformance<'b, D>,
    operation: Operation,
    name: &'a str,
    shape: &'a Shape,
    guard: &'a Guard,
    is_long: bool,
    is_cancellable: bool,
    /// The driver's `stopped` has been seen to say no.
    was_running: &'a Cell<bool>,
}

pub(super) fn run<D: Driver>(suite: &Conformance<'_, D>) -> Report {
    let mut report = Report::default();
    let Some(first) = report.record("the start", suite.trial(None)) else {
        return report;
    };
    let device = &first.runtime.bound.descriptor;
    let was_running = Cell::new(false);
    let subject = |operation, name, shape, guard| Subject {
        suite,
        operation,
        name,
        shape,
        guard,
        is_long: false,
        is_cancellable: false,
        was_running: &was_running,
    };
    let settings = (device.settings.iter())
        .map(|it| subject(Operation::Write, &it.name, &it.shape, &it.guard));
    let has_operator = TypeId::of::<D::Link>() == TypeId::of::<Operator>();
    let actions = (device.actions.iter())
        .filter(|it| !has_operator || it.name != "acknowledge")
        .map(|it| Subject {
            is_long: it.long,
            is_cancellable: it.cancellable,
            ..subject(Operation::Invoke, &it.name, &it.params, &it.guard)
        });
    let subjects: Vec<_> = settings.chain(actions).collect();
    let signals = (device.signals.iter()).filter(|it| it.source == Source::Instrument);
    let signals: Vec<&str> = signals.map(|it| &*it.name).collect();

    let examples = suite.examples.iter().map(|it| &it.0);
    let preparations = suite.preparations.iter().map(|it| &it.0);
    for name in examples.chain(preparations).chain(&suite.skipped) {
        if !signals.contains(&&**name) && subjects.iter().all(|it| it.name != name) {
            (report.failures).push(format!("{name}: the driver has no such capability"));
        }
    }
    let is_wanted = |name: &str| !suite.skipped.iter().any(|it| it == name);
    (report.gaps).extend(suite.skipped.iter().map(|it| format!("{it}: skipped")));
    for name in signals.into_iter().filter(|name| is_wanted(name)) {
        let read = |trial: Trial| trial.device.read_named(name).map_err(shortfall);
        report.record(name, suite.trial(Some(name)).and_then(read));
    }
    let described = first.device.describe(Tier::Full).unwrap_or_default();
    for subject in subjects.iter().filter(|it| is_wanted(it.name)) {
        subject.check(&described, &mut report);
    }
    if report.record("the stop, at rest", check_stop(&first)) == Some(true) && !was_running.get() {
        let gap = "the stop: `stopped` was never seen to be false, so it may observe nothing";
        report.gaps.push(gap.into());
    }
    report
}

impl<D: Driver> Conformance<'_, D> {
    fn trial(&self, capability: Option<&str>) -> Verdict<Trial> {
        Trial::start((self.build)(), self.patience, |device| {
            let mut preparations =
                (self.preparations.iter()).filter(|(name, _)| Some(&**name) == capability);
            let prepared = preparations.try_for_each(|(_, prepare)| prepare(device));
            Ok(prepared.map_err(|error| format!("`before` failed: {error}"))?)
        })
    }
}

impl<D: Driver> Subject<'_, '_, D> {
    fn check(&self, described: &Value, report: &mut Report) {
        let name = self.name;
        let examples = self.examples(described);
        if self.guard.approval == Approval::Forbid {
            report.record(name, self.refuses(&examples[0], ErrorKind::Forbidden));
            return;
        }
        let mut effects = Vec::new();
        for example in &examples {
            let taken = self.takes(example, EXAMPLE_TIME);
            let label = format_args!("{name} with {:.200}", example.to_string());
            let label = if example.is_null() {
                name.into()
            } else {
                label.to_string()
            };
            let taken = report.record(&label, taken);
            if let Some((_, false)) = taken {
                let gap = "it outlasted the trial, so its result was not seen";
                report.gaps.push(format!("{label}: {gap}"));
            }
            effects.push(taken.map(|(effects, _)| effects.min(MOST_EFFECTS)));
        }
        // What cannot run would only fail everything else for the same reason.
        let (example, Some(effects)) = (&examples[0], effects[0]) else {
            return;
        };
        for variation in variations(self.shape, example) {
            let label = variation.label(name);
            match variation.expected {
                Expected::Taken => _ = report.record(label, self.takes_bound(&variation.input)),
                Expected::Refused(kind) => {
                    _ = report.record(label, self.refuses(&variation.input, kind))
                }
                Expected::Untried => report.gaps.push(label),
            }
        }
        for effect in 1..=effects {
            let label = format!("{name}, with the reply to effect {effect} lost");
            report.record(label, self.survives_loss(example, effect));
        }
        let first_hold = usize::from(self.operation == Operation::Write);
        for effect in first_hold..=effects {
            let label = format!("{name}, stopped after {effect} of its effects");
            report.record(label, self.stops(example, effect));
        }
        if self.is_cancellable {
            report.record(
                format_args!("{name}, cancelled"),
                self.cancels(example, effects),
            );
        }
    }

    /// Never empty.
    fn examples(&self, described: &Value) -> Vec<Value> {
        let given = self.suite.examples.iter().filter(|it| it.0 == self.name);
        let entries = described["actions"].as_array().into_iter().flatten();
        let packaged = entries
            .filter(|entry| self.operation == Operation::Invoke && entry["name"] == self.name)
            .flat_map(|entry| entry["examples"].as_array().into_iter().flatten());
        let mut examples: Vec<_> = given.map(|it| &it.1).chain(packaged).cloned().collect();
        if examples.is_empty() {
            examples.push(typical(self.shape));
        }
        examples
    }

    fn order(&self, input: &Value) -> Order {
        Order::new(self.operation, self.name.to_owned(), input.clone())
    }

    fn trial(&self) -> Verdict<Trial> {
        self.suite.trial(Some(self.name))
    }

    /// A dry run sends nothing, and the real run ends as done. Gives the number of its effects,
    /// and whether it ended by itself.
    fn takes(&self, input: &Value, long_time: Duration) -> Verdict<(usize, bool)> {
        if let Err(violation) = self.shape.resolve("", &mut input.clone())
            && violation.awaits_operator()
        {
            return Err(Shortfall::Gap(violation.to_string()));
        }
        let (trial, order) = (self.trial()?, self.order(input));
        trial.dry_run(&order).map_err(shortfall)?;
        sent_nothing(&trial, "its dry run")?;
        let request = trial.begin(&order);
        let ended = match self.is_long {
            true => request.within(long_time),
            false => Some(trial.end(&request)?),
        };
        let effects = trial.watch.seen().effects;
        match ended {
            None => check_stop(&trial).map(|_| (effects, false)),
            Some(Ended { error: None, .. }) => Ok((effects, true)),
            Some(Ended {
                error: Some(error), ..
            }) => Err(shortfall(error)),
        }
    }

    /// `validate` may refuse one value for the sake of the others, which are the example's.
    fn takes_bound(&self, input: &Value) -> Verdict {
        match self.trial()?.dry_run(&self.order(input)) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::InvalidValue | ErrorKind::LimitViolation
                ) =>
            {
                Err(Shortfall::Gap(format!("`validate` refuses it: {error}")))
            }
            _ => self.takes(input, BOUND_TIME).map(drop),
        }
    }

    fn refuses(&self, input: &Value, kind: ErrorKind) -> Verdict {
        let (trial, order) = (self.trial()?, self.order(input));
        let dry = trial.dry_run(&order).err();
        let real = trial.end(&trial.begin(&order))?.error;
        for error in [dry, real] {
            let error = error.ok_or("it was not refused")?;
            require(
                error.kind() == kind,
                format_args!("expected {kind:?}, and got: {error}"),
            )?;
        }
        sent_nothing(&trial, "the refusal")
    }

    fn survives_loss(&self, input: &Value, effect: usize) -> Verdict {
        let trial = self.trial()?;
        trial.watch.stage(Mishap::LoseReply(effect));
        let ended = trial.end(&trial.begin(&self.order(input)));
        let seen = trial.watch.seen();
        if seen.effects < effect {
            return Err(Shortfall::Gap("this run had fewer effects".into()));
        }
        if let [first, later @ ..] = &seen.frames[..] {
            require(
                !later.contains(first),
                format_args!("{first:?} was sent again"),
            )?;
        }
        let outcome = ended?.outcome;
        require(
            outcome == Outcome::Unknown,
            format_args!(
                "it ended as {outcome:?}, which nobody can know; pass the error on as it is"
            ),
        )?;
        require(seen.effects == effect, "another effect followed")?;
        require(
            trial.runtime.device_state() == DeviceState::Fault,
            "`fault` was not latched",
        )?;
        require(seen.stops > 0, "the stop was not run")?;
        trial.recover()
    }

    fn stops(&self, input: &Value, effect: usize) -> Verdict {
        let (trial, request) = self.hold(input, effect)?;
        if trial.reads_as_stopped() == Some(false) {
            self.was_running.set(true);
        }
        check_stop(&trial)?;
        require(
            trial.watch.seen().effects == effect,
            "an effect followed the stop",
        )?;
        require(
            trial.end(&request)?.outcome != Outcome::Done,
            "it ended as done",
        )
    }

    fn cancels(&self, input: &Value, effect: usize) -> Verdict {
        let (trial, request) = self.hold(input, effect)?;
        let jobs = trial.device.jobs().map_err(shortfall)?;
        let job = jobs
            .iter()
            .rfind(|job| *job.action == *self.name)
            .ok_or("it has no job")?;
        let cancelled = trial.device.query("jobs/cancel", json!({"id": job.id}));
        cancelled.map_err(shortfall)?;
        trial.watch.release();
        let ended = request.within(self.suite.patience);
        let ended = ended.ok_or("it ran on; wait with `job.sleep(..)?`")?;
        let is_observable = trial.watch.seen().observations > 0;
        require(
            !is_observable || ended.outcome != Outcome::Unknown,
            ended.why(),
        )
    }

    /// Runs the handler as far as the end of one effect.
    fn hold(&self, input: &Value, effect: usize) -> Verdict<(Trial, Awaited<Ended>)> {
        let trial = self.trial()?;
        trial.watch.stage(Mishap::HoldAfter(effect));
        let request = trial.begin(&self.order(input));
        let patience = self.suite.patience;
        let has_ended = |seen: &Seen| seen.handlers_ended == seen.handlers_begun.max(1);
        trial
            .watch
            .wait(patience, |seen| seen.is_held || has_ended(seen));
        match trial.watch.seen().is_held {
            true => Ok((trial, request)),
            false => Err(Shortfall::Gap("this run had fewer effects".into())),
        }
    }
}

/// The stop is taken and, if the driver can observe it, proved. Says whether it was proved.
fn check_stop(trial: &Trial) -> Verdict<bool> {
    let observations = trial.watch.seen().observations;
    let stop = trial.stop()?;
    let is_observable = trial.watch.seen().observations > observations;
    trial.watch.release();
    let why = stop.stop_error.unwrap_or_default();
    if trial.runtime.bound.descriptor.safety.estop && !why.ends_with(Fault::NOT_IMPLEMENTED) {
        require(stop.acknowledged, format_args!("the stop failed: {why}"))?;
        require(
            stop.stopped || !is_observable,
            format_args!("the stop was not observed: {why}"),
        )?;
    } else if why.ends_with(Fault::NOT_IMPLEMENTED) {
        return Err(Shortfall::Gap(format!("the stop: {why}")));
    }
    trial.recover().map(|()| stop.stopped)
}

fn sent_nothing(trial: &Trial, what: &str) -> Verdict {
    let seen = trial.watch.seen();
    require(
        (seen.handlers_begun, seen.effects, seen.stops) == (0, 0, 0),
        format_args!("{what} reached the instrument"),
    )
}

fn shortfall(error: Error) -> Shortfall {
    let why = error.to_string();
    match error.kind() {
        _ if why.ends_with(Fault::NOT_IMPLEMENTED) => Shortfall::Gap(why),
        ErrorKind::InterlockOpen => {
            format!("{why}; close it in the simulator, or in `before`").into()
        }
        _ => why.into(),
    }
}
