//! A link as the runtime lends it.

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::{Fault, Link, Moment, Tap};
use crate::record::Error;
use crate::request::{Control, Settled, Ticket};
use crate::sync;
use crate::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The runtime, as a link sees it. A run is named by its command's serial.
pub(crate) trait Lender: Send + Sync {
    /// Lets one effect of `run` leave, unless the run has ended or been stopped.
    fn admit(&self, run: u64) -> Result<Ticket, Error>;

    /// May run the stop, so no lock of the link may be held.
    fn settle(&self, run: u64, ticket: Ticket, settled: Settled, cause: Option<&Error>);

    /// No observation can be trusted from now on.
    fn cast_doubt(&self, why: String);

    /// Shows what the operator is asked to do for `run`, or that they no longer are.
    fn instruct(&self, run: u64, text: Option<&str>);

    /// Whether `run` was stopped or cancelled. Its handler is taken to know from then on.
    fn is_interrupted(&self, run: u64) -> bool;

    /// The id of `run`'s job, if it is a job and still running.
    fn job_id(&self, run: u64) -> Option<Arc<str>>;

    /// Tells the operator something, and holds no job for it.
    fn announce(&self, text: &str);

    /// Counts a request to a controlled peer as in flight, even a read, and ends any proof.
    fn hold(&self) -> Ticket;

    /// Ends that request. The stop is sent again behind an effect that nobody waited for.
    fn retire(&self, ticket: Ticket, is_late_effect: bool);

    /// Calls `wake`, under the runtime's lock, when `run` is cancelled.
    fn on_cancel(&self, run: u64, wake: Box<dyn FnOnce() + Send>);

    /// The peer will never answer again.
    fn lose(&self, why: &str);
}

/// A failure that a simulated device was asked to stage.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rehearsal {
    Refuse,
    LoseReply,
    Hang(Duration),
}

/// The terms on which a link is lent.
pub(crate) struct Loan {
    pub(crate) lender: Arc<dyn Lender>,
    /// The run whose effects it may carry.
    pub(crate) run: Option<u64>,
    /// Staged on the first effect.
    pub(crate) rehearsal: Option<Rehearsal>,
    /// When the stop that it serves must be over.
    pub(crate) due: Option<sync::Instant>,
    pub(crate) tap: Option<Arc<dyn Tap>>,
}

/// A link that can only be read. Read handlers get one; `Control` and [`Stopper`] deref to it.
///
/// [`link`](crate::link) has an example.
pub struct Reader<L> {
    pub(crate) link: Arc<L>,
    loan: Loan,
    /// It belongs to the stop, and goes ahead of ordinary exchanges.
    protective: bool,
    answered: AtomicBool,
}

opaque_debug!(Reader<L>);

/// A link as the stop gets it. It works while an ordinary exchange is blocked, and its commands
/// need no `Control`, because a stop may be repeated.
///
/// [`link`](crate::link) has an example.
pub struct Stopper<L>(Reader<L>);

opaque_debug!(Stopper<L>);

/// One exchange's dealings with the runtime.
pub struct Permit<'a> {
    loan: &'a Loan,
    pub(super) protective: bool,
    is_effect: bool,
    ticket: Option<Ticket>,
    /// The tap has lost a reply of this exchange.
    missed_reply: bool,
    /// The effect is no longer in flight, though its exchange goes on.
    has_landed: bool,
}

opaque_debug!(Permit<'a>);

/// How an effect's exchange ended.
pub(super) enum Exchanged<T> {
    Done(T),
    NotSent(Error),
    Rejected(Error),
    Unknown(Error),
}

impl Loan {
    pub(crate) fn for_reads(&self) -> Self {
        Self {
            lender: self.lender.clone(),
            run: None,
            rehearsal: None,
            due: None,
            tap: self.tap.clone(),
        }
    }

    pub(crate) fn note(&self, moment: Moment<'_>) {
        if let Some(tap) = &self.tap {
            tap.note(moment);
        }
    }
}

impl Permit<'_> {
    /// Call it just before bytes leave, holding whatever lock orders them against the stop's.
    pub(crate) fn admit(&mut self) -> Result<(), Fault> {
        if let (true, None, Some(run)) = (self.is_effect, &self.ticket, self.loan.run) {
            self.ticket = Some(self.loan.lender.admit(run)?);
            if !self.has_landed {
                self.loan.note(Moment::EffectBegins);
            }
        }
        Ok(())
    }

    pub(crate) fn lender(&self) -> &Arc<dyn Lender> {
        &self.loan.lender
    }

    pub(crate) fn time_left(&self) -> Option<Duration> {
        Some(
            self.loan
                .due?
                .saturating_duration_since(sync::Instant::now()),
        )
    }

    pub(super) fn note_frame(&self, text: &str) {
        if self.ticket.is_some() {
            self.loan.note(Moment::Frame(text));
        }
    }

    pub(super) fn loses_reply(&mut self) -> bool {
        let has_left = self.ticket.is_some() || self.has_landed;
        let tap = self.loan.tap.as_ref().filter(|_| has_left);
        self.missed_reply = tap.is_some_and(|tap| tap.loses_reply());
        self.missed_reply
    }

    pub(crate) fn is_effect(&self) -> bool {
        self.is_effect
    }

    pub(super) fn cast_doubt(&self, why: String) {
        self.loan.lender.cast_doubt(why);
    }

    /// Settles the effect ahead of a long wait, so that no stop or reset waits with it.
    pub(super) fn land(&mut self) {
        if let Some((ticket, run)) = self.ticket.take().zip(self.loan.run) {
            self.has_landed = true;
            self.loan.lender.settle(run, ticket, Settled::Known, None);
            self.loan.note(Moment::EffectEnded);
        }
    }

    pub(crate) fn run(&self) -> Option<u64> {
        self.loan.run
    }

    pub(super) fn job_id(&self, run: Option<u64>) -> Option<Arc<str>> {
        self.loan.lender.job_id(run?)
    }

    pub(super) fn instruct(&self, text: Option<&str>) {
        if let Some(run) = self.loan.run {
            self.loan.lender.instruct(run, text);
        }
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        (self.loan.run).is_none_or(|run| self.loan.lender.is_interrupted(run))
    }

    pub(super) fn announce(&self, text: &str) {
        self.loan.lender.announce(text);
    }
}

impl<L> Reader<L> {
    pub(crate) fn new(link: Arc<L>, loan: Loan) -> Self {
        Self {
            link,
            loan,
            protective: false,
            answered: AtomicBool::new(false),
        }
    }

    pub(crate) fn permit(&self) -> Permit<'_> {
        Permit {
            loan: &self.loan,
            protective: self.protective,
            is_effect: false,
            ticket: None,
            missed_reply: false,
            has_landed: false,
        }
    }

    /// Makes an exchange that has no effect.
    pub(crate) fn read<T>(
        &self,
        exchange: impl FnOnce(&L, &mut Permit<'_>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let answer = exchange(&self.link, &mut self.permit())?;
        self.answered.store(true, Relaxed);
        Ok(answer)
    }

    /// Makes an exchange that has an effect, and settles it with the runtime.
    pub(super) fn cause<T>(
        &mut self,
        exchange: impl FnOnce(&L, &mut Permit<'_>) -> Result<T, Fault>,
    ) -> Exchanged<T> {
        let rehearsal = self.loan.rehearsal.take();
        let mut permit = Permit {
            is_effect: true,
            ..self.permit()
        };
        let result = Fault::catching(|| {
            match rehearsal {
                Some(Rehearsal::Refuse) => return Err(Fault::new("refused, as sim/fault asked")),
                Some(Rehearsal::Hang(time)) => permit.admit().map(|()| sync::sleep(time))?,
                Some(Rehearsal::LoseReply) | None => {}
            }
            let answer = exchange(&self.link, &mut permit)?;
            match rehearsal {
                Some(Rehearsal::LoseReply) => Err(Fault::new("reply lost, as sim/fault asked")),
                // A line has lost it already, where its dialect could see that.
                _ if !permit.missed_reply && permit.loses_reply() => Err(Fault::new("reply lost")),
                _ => Ok(answer),
            }
        });
        // Failing after it landed is a fresh loss to report, unless a stop has ended the run.
        if let (true, Err(fault)) = (permit.has_landed, &result)
            && permit.admit().is_err()
        {
            return Exchanged::Unknown(fault.error.clone());
        }
        let Some((ticket, run)) = permit.ticket.zip(self.loan.run) else {
            return result.map_or_else(|fault| Exchanged::NotSent(fault.error), Exchanged::Done);
        };
        let settle = |settled, cause| {
            self.loan.lender.settle(run, ticket, settled, cause);
            self.loan.note(Moment::EffectEnded);
        };
        match result {
            Ok(answer) => {
                settle(Settled::Known, None);
                Exchanged::Done(answer)
            }
            Err(fault) if fault.is_rejection() => {
                settle(Settled::NoEffect, None);
                Exchanged::Rejected(fault.error)
            }
            Err(fault) => {
                settle(Settled::Unknown, Some(&fault.error));
                Exchanged::Unknown(fault.error)
            }
        }
    }

    /// Runs code that the link cannot see into as one effect.
    pub(crate) fn cause_unseen<T>(
        mut self,
        code: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let exchanged = self.cause(|_, permit| {
            permit.admit()?;
            // Only a link can vouch that nothing happened.
            code().map_err(|fault| fault.error.into())
        });
        match exchanged {
            Exchanged::Done(answer) => Ok(answer),
            Exchanged::NotSent(error) | Exchanged::Rejected(error) | Exchanged::Unknown(error) => {
                Err(error.into())
            }
        }
    }
}

impl<L> Stopper<L> {
    pub(crate) fn new(link: Arc<L>, loan: Loan) -> Self {
        Self(Reader {
            protective: true,
            ..Reader::new(link, loan)
        })
    }

    /// Whether the instrument has answered a query made through this.
    pub(crate) fn was_answered(&self) -> bool {
        self.0.answered.load(Relaxed)
    }
}

impl<L> Deref for Stopper<L> {
    type Target = Reader<L>;

    fn deref(&self) -> &Reader<L> {
        &self.0
    }
}

impl<L: Link> Deref for Control<L> {
    type Target = Reader<L>;

    fn deref(&self) -> &Reader<L> {
        &self.right
    }
}
