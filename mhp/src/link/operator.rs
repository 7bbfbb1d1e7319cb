//! A person as a link.

use std::collections::HashMap;
use std::convert::Infallible;
use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use super::effect::Carried;
use super::{Effect, Fault, Link, Permit, Reader, Setup, Stopper};
use crate::request::{Control, Gives, Nothing, Target, Unissued};
use crate::sync::{self, Mutex};

/// How soon a wait for the operator notices an answer, a stop or a cancel.
const GLANCE_EVERY: Duration = Duration::from_millis(20);

/// A person who works the instrument by hand.
///
/// A driver with this link gets the action `acknowledge`, which only a person can confirm, so a
/// model cannot say that the work was done. No stop can be observed through it.
///
/// ```
/// use mhp::driver::Acknowledgement;
/// use mhp::{Action, Control, Device, Event, Fault, Job, Operator};
///
/// #[derive(Device, Default)]
/// #[device(class = "freezer", link = Operator)]
/// struct Freezer {
///     #[action(run = Self::thaw, long)]
///     thaw: Action,
/// }
///
/// impl Freezer {
///     fn thaw(&self, person: Control<Operator>, _: &Job) -> Result<(), Fault> {
///         person.ask("Put rack 3 on the bench.").run()?;
///         Ok(())
///     }
/// }
///
/// # let confirmed_by_a_person = |_: &mhp::record::Preview| true;
/// let freezer = Device::builder(Freezer::default()).simulated().start()?;
/// let mut events = freezer.subscribe()?;
/// let thawing = freezer.control()?.invoke(Freezer::THAW, ()).issue()?;
/// events.find(|event| matches!(event, Event::Instruction { .. }));
///
/// let word = Acknowledgement { job: thawing.job()?.id.to_string(), done: true, notes: None };
/// let answer = thawing.invoke(Acknowledgement::key(), word);
/// let (thawing, ()) = answer.approve(confirmed_by_a_person)?.run()?;
/// thawing.wait()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct Operator {
    /// Each waiting job's answer, once it has come. The runtime bounds the number of jobs.
    waiting: Mutex<HashMap<Arc<str>, Option<Answer>>>,
}

opaque_debug!(Operator);

struct Answer {
    done: bool,
    notes: Option<String>,
    /// The `acknowledge` that gave it.
    run: Option<u64>,
}

/// An instruction that waits for the operator.
#[derive(Debug)]
pub struct Ask(String);

/// An instruction that does not wait.
#[derive(Debug)]
pub struct Tell(String);

impl Target for Operator {
    type Right = Reader<Self>;
}

impl Link for Operator {
    type Transport = Infallible;
    const BLOCKS: &[&str] = &[];

    fn build(setup: Setup, _: Option<Infallible>) -> Result<Self, String> {
        match setup.0.get("address") {
            Some(_) => Err("a person works this instrument; leave out --link".into()),
            None => Ok(Self::default()),
        }
    }

    fn is_connected(&self) -> bool {
        true
    }

    fn lacks_stop(stopper: &Stopper<Self>) {
        stopper.tell("STOP: if the instrument is running, stop it now.");
    }
}

impl Control<Operator> {
    /// Prepares an instruction. The job waits in `waiting_operator` until a person acknowledges it,
    /// and this gives their notes.
    ///
    /// If they say that it was not completed, or a stop or cancel ends the wait, part of it may
    /// have been done, so its outcome is unknown.
    pub fn ask(
        self, // Go on with the `Control` that `run` gives back.
        text: impl Display,
    ) -> Unissued<Self, Effect<Ask>> {
        Unissued::new(self, Effect(Ask(text.to_string())))
    }

    /// Prepares an instruction that nobody waits for, as a setting's must be.
    pub fn tell(
        self, // Go on with the `Control` that `run` gives back.
        text: impl Display,
    ) -> Unissued<Self, Effect<Tell>> {
        Unissued::new(self, Effect(Tell(text.to_string())))
    }
}

impl Stopper<Operator> {
    /// Tells the operator to stop the instrument, in these words.
    pub fn tell(&self, text: impl Display) {
        self.permit().announce(&text.to_string());
    }
}

impl Reader<Operator> {
    pub(crate) fn acknowledge(
        &self,
        job: &str,
        done: bool,
        notes: Option<String>,
    ) -> Result<(), Fault> {
        let mut waiting = self.link.waiting.lock();
        let Some(answer @ None) = waiting.get_mut(job) else {
            return Err(Fault::invalid(format_args!(
                "job {job:?} is not waiting for the operator; see jobs/list"
            )));
        };
        let run = self.permit().run();
        *answer = Some(Answer { done, notes, run });
        Ok(())
    }
}

impl Carried<Operator> for Ask {
    type Yields = Gives<Option<String>>;

    fn carry(
        &mut self,
        operator: &Operator,
        permit: &mut Permit<'_>,
    ) -> Result<Option<String>, Fault> {
        let job = permit.job_id(permit.run()).ok_or_else(|| {
            Fault::new("only a running job can wait for the operator; in a setting, use `tell`")
        })?;
        permit.admit()?;
        operator.waiting.lock().insert(job.clone(), None);
        permit.instruct(Some(&self.0));
        permit.land();
        // The `acknowledge` ends first, or a fault that its answer causes would cancel it.
        let is_final = |answer: &Answer| permit.job_id(answer.run).is_none();
        while !operator.waiting.lock()[&job].as_ref().is_some_and(is_final)
            && !permit.is_interrupted()
        {
            sync::sleep(GLANCE_EVERY);
        }
        permit.instruct(None);
        match operator.waiting.lock().remove(&job).flatten() {
            Some(Answer {
                done: true, notes, ..
            }) => Ok(notes),
            Some(Answer { notes, .. }) => Err(Fault::new(format_args!(
                "the operator did not complete {:?}: {}",
                self.0,
                notes.as_deref().unwrap_or("they gave no reason")
            ))),
            None => Err(Fault::new(format_args!(
                "the job was ended before the operator acknowledged {:?}",
                self.0
            ))),
        }
    }
}

impl Carried<Operator> for Tell {
    type Yields = Nothing;

    fn carry(&mut self, _: &Operator, permit: &mut Permit<'_>) -> Result<(), Fault> {
        permit.admit()?;
        permit.announce(&self.0);
        Ok(())
    }
}
