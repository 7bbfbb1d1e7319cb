//! One effect, from its dry run or its confirmation to its outcome.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::interrupt::Interrupts;
use super::report::{Exit, Report, tell};
use super::target::Target;
use super::text::printable;
use crate::client::{Asked, Decode, Device, Issued, Untyped};
use crate::record::{Error, ErrorKind, Operation, Outcome, Preview};
use crate::request::{Control, Fenced, Gives, Nothing, Pending, Progress, Retired};
use crate::request::{RunError, Unissued};

/// How often a job is looked at.
const TICK: Duration = Duration::from_millis(100);
/// The pause before each question about a reply that was lost.
const RECONCILE_AFTER_MS: [u64; 3] = [0, 200, 1000];

type Holder = Control<Untyped>;
type Flight<Y, R> = Issued<Untyped, Y, R>;
type Ended<Y, R> = Result<Retired<Holder, Flight<Y, R>>, Box<Fenced<Holder, Flight<Y, R>>>>;

#[derive(clap::Args)]
pub(super) struct Effect {
    /// Pass the device's checks and show the request, but do nothing
    #[arg(long)]
    dry_run: bool,
}

/// What a request gives, as JSON.
pub(super) trait Shown: Decode {
    fn result(done: Self::Done<Holder>) -> Option<Value>;
}

impl Shown for Nothing {
    fn result(_: Holder) -> Option<Value> {
        None
    }
}

impl Shown for Gives<Value> {
    fn result((_, result): (Holder, Value)) -> Option<Value> {
        Some(result)
    }
}

impl Effect {
    /// An error means that nothing happened. The lease goes with the `Control`, before this returns.
    pub(super) fn run<Y: Shown, R>(
        &self,
        device: &Device<Untyped>,
        target: &Target,
        prepare: impl Fn(Holder) -> Unissued<Holder, Asked<Untyped, Y, R>>,
        render: impl FnOnce(&Value) -> String,
    ) -> Result<Report, Report> {
        crate::cli::owed::clear(device, &target.target, |_| false)?;
        if self.dry_run {
            return Ok(rehearsal(&prepare(device.control()?).dry_run()?));
        }
        let interrupts = Interrupts::catch(target.json);
        interrupts.defer();
        let pending = match prepare(device.control()?).issue() {
            Ok(pending) => pending,
            Err(refusal) => {
                // No lease is held while a person thinks.
                drop(refusal.request);
                if refusal.error.kind() != ErrorKind::ApprovalRequired || interrupts.allow() {
                    return Err(refusal.error.into());
                }
                if !io::stdin().is_terminal() {
                    let advice = "A person confirms it by running this command at a terminal.";
                    return Err(Report::from(refusal.error).advising(advice));
                }
                let ask = |preview: &Preview| confirm(&refusal.error, preview);
                let approved = prepare(device.control()?).approve(ask);
                let approved = approved.map_err(|declined| declined.error)?;
                interrupts.defer();
                approved.issue().map_err(|refusal| refusal.error)?
            }
        };
        let mut follower = Follower::new(device, &interrupts);
        let ended = follower.follow(pending);
        Ok(conclude(ended, render).with("jobId", follower.job.take()))
    }
}

fn rehearsal(preview: &Preview) -> Report {
    let obstacles = &preview.obstacles;
    let holder = obstacles.lease_held_by.as_ref();
    let lines = [
        Some(match preview.operation {
            Operation::Reset if !obstacles.needs_approval => {
                format!("would reset {}", preview.device)
            }
            _ => format!("would {preview}"),
        }),
        (obstacles.needs_approval).then(|| "a person must confirm it".to_owned()),
        holder.map(|holder| format!("session {holder} holds the lease")),
        obstacles.busy_now.clone(),
        preview.method_hint.clone(),
    ];
    let lines: Vec<_> = lines.into_iter().flatten().collect();
    Report::done(preview, lines.join("\n")).with("dryRun", true)
}

pub(super) fn confirm(why: &Error, preview: &Preview) -> bool {
    let why = match preview.operation {
        // It says why there is no proof of a stop.
        Operation::Reset => &why.to_string(),
        _ => "This needs a person's confirmation:",
    };
    super::text::ask(&format!("{why}\n\n    {preview}\n\nGo ahead?"))
}

/// Shows a job while it runs, and passes Ctrl-C on to it.
struct Follower<'a> {
    device: &'a Device<Untyped>,
    interrupts: &'a Interrupts,
    job: Option<std::sync::Arc<str>>,
    bar: Option<ProgressBar>,
    instruction: Option<String>,
    has_cancelled: bool,
}

impl<'a> Follower<'a> {
    fn new(device: &'a Device<Untyped>, interrupts: &'a Interrupts) -> Self {
        Self {
            device,
            interrupts,
            job: None,
            bar: None,
            instruction: None,
            has_cancelled: false,
        }
    }

    /// A lost reply is asked after, and never sent again.
    fn follow<Y: Shown, R>(&mut self, pending: Pending<Holder, Flight<Y, R>>) -> Ended<Y, R> {
        let mut pauses = RECONCILE_AFTER_MS.into_iter().map(Duration::from_millis);
        let mut progress = Progress::Pending(pending);
        loop {
            progress = match progress {
                Progress::Retired(retired) => return Ok(retired),
                Progress::Pending(pending) => {
                    self.job = pending.job_id();
                    self.look_in();
                    pending.poll(TICK)
                }
                Progress::Fenced(fenced) => {
                    let may_learn = fenced.receipt().is_none();
                    let Some(pause) = pauses.next().filter(|_| may_learn) else {
                        return Err(fenced.into());
                    };
                    std::thread::sleep(pause);
                    fenced.reconcile()
                }
            };
        }
    }

    fn look_in(&mut self) {
        let Some(id) = self.job.clone() else { return };
        if self.interrupts.has_come() && !self.has_cancelled {
            self.cancel(&id);
        }
        let Ok(job) = self.device.job(&id) else {
            return;
        };
        if job.state.is_final() {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {elapsed}");
            ProgressBar::new(1000)
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        });
        let state = super::jobs::state(&job);
        bar.set_message(printable(&format!("{} {id} {state}", job.action)));
        bar.set_position((job.progress * 1000.0) as u64);
        if job.waiting != self.instruction {
            self.instruction = job.waiting;
            if let Some(instruction) = &self.instruction {
                self.say(&format!("the operator is asked: {instruction}"));
            }
        }
    }

    fn cancel(&mut self, id: &str) {
        match self.device.query("jobs/cancel", json!({"id": id})) {
            Ok(_) => self.say(&format!("asked {id} to cancel")),
            // It is safe to repeat, so it is at the next look.
            Err(error) if error.kind() == ErrorKind::Failed => return,
            Err(error) => self.say(&format!("{id} goes on: {error}. `mhp estop` stops it.")),
        }
        self.has_cancelled = true;
    }

    fn say(&self, message: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| tell(message)),
            None => tell(message),
        }
    }
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

fn conclude<Y: Shown, R>(ended: Ended<Y, R>, render: impl FnOnce(&Value) -> String) -> Report {
    let retired = match ended {
        Ok(retired) => retired,
        Err(fenced) => return unknown(fenced.cause()).with("receipt", fenced.receipt()),
    };
    let (outcome, receipt) = (retired.outcome(), retired.receipt().cloned());
    let job = receipt.as_ref().and_then(|receipt| receipt.job.clone());
    if let Some(warning) = job.as_ref().and_then(|job| job.warning.as_ref()) {
        tell(&format!("warning: {warning}"));
    }
    let report = match retired.finish() {
        Ok(done) => {
            let result = Y::result(done).or(receipt.as_ref().map(|it| it.result().clone()));
            let result = result.unwrap_or_default();
            Report::done(json!({"result": result}), render(&result))
        }
        Err(RunError::Cancelled { error, .. }) => {
            let far = job.map(|job| format!("It got to {:.0}%. ", job.progress * 100.0));
            let known = far.unwrap_or_default() + "Part of it may have happened.";
            Report::error(Exit::Cancelled, &error).advising(&known)
        }
        Err(RunError::Refused { error, .. }) => error.into(),
        Err(RunError::Fenced(fenced)) => return unknown(fenced.cause()),
    };
    report.with("outcome", outcome).with("receipt", receipt)
}

pub(super) fn unknown(cause: &Error) -> Report {
    let advice = "It may have happened, so do not repeat it. Look at the instrument and at \
                  `mhp jobs`; `mhp estop` stops it, and `mhp reset` lifts a fault.";
    (Report::error(Exit::Unknown, cause).advising(advice)).with("outcome", Outcome::Unknown)
}
