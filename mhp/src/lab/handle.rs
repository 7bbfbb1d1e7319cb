//! The handle to a lab.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::log::{Fact, Runs};
use super::logged::Logged;
use super::member::Member;
use super::neighbours::Stay;
use super::plan::Planned;
use super::run::Run;
use super::site::Site;
use super::{Fleet, Step};
use crate::client::{Device, Untyped};
use crate::package::Tier;
use crate::record::Error;

/// A lab, as one run sees it. Clone it to use it from any thread.
///
/// Each device is reached on first use, and has one `Control` among all the runs of this lab. The
/// devices that it started end when the last `Lab` and the last `Device` from it have gone. Dropping
/// that last one waits for any stop that another process is making through this one.
///
/// [`lab`](crate::lab) has an example.
#[derive(Clone)]
pub struct Lab {
    pub(super) stay: Arc<Stay>,
    pub(super) site: Arc<Site>,
    pub(super) run: Arc<Run>,
}

impl Lab {
    /// The folder that holds its fleet and its run log.
    pub fn home(&self) -> &Path {
        self.site.fleet.home()
    }

    /// The devices that are recorded in its home.
    pub fn fleet(&self) -> &Fleet {
        &self.site.fleet
    }

    /// Its run log.
    pub fn runs(&self) -> Runs {
        Runs::new(self.home())
    }

    /// The ids of the fleet's devices and of those that it was opened with, sorted.
    pub fn ids(&self) -> Result<Vec<String>, Error> {
        let mut ids = self.site.fleet.ids()?;
        ids.extend(self.site.guests().map(|guest| guest.id.clone()));
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }

    /// Where a device is reached. For one that was given as a handle, it starts with `process:`.
    pub fn target(&self, id: &str) -> Result<String, Error> {
        Ok(self.site.member(id)?.target().to_owned())
    }

    /// A device's card, under its id and location in this lab.
    ///
    /// The fleet keeps the cards of its devices. Any other device is reached for its card.
    pub fn card(&self, id: &str) -> Result<Value, Error> {
        let member = self.site.member(id)?;
        if !member.is_guest() {
            return Ok(self.site.fleet.get(id)?.card());
        }
        let mut card = member.connect()?.device.describe(Tier::Card)?;
        member.relabel(&mut card);
        Ok(card)
    }

    /// Whether this process has reached the device, so that using it starts nothing.
    pub fn is_open(&self, id: &str) -> bool {
        self.site.known(id).is_some_and(|member| member.is_open())
    }

    /// A device's handle. [`Device::typed`] turns it into a typed one.
    ///
    /// An outcome that another process has left unknown is owed here too, until it is
    /// [collected](Device::collect).
    ///
    /// # Errors
    /// If there is no such device, it cannot be reached, its package has changed, or another process
    /// has started it.
    pub fn device(&self, id: &str) -> Result<Device<Untyped>, Error> {
        let member = self.admit(id)?;
        let device = self.handle(member.clone());
        if let Some(debts) = member.debts.as_ref().filter(|_| !self.is_plan()) {
            debts.inherit(|it| device.inherit(it))?;
        }
        Ok(device)
    }

    /// A handle that has not looked for what other processes owe, so it must start no effect.
    #[cfg(feature = "mcp")]
    pub(super) fn device_to_query(&self, id: &str) -> Result<Device<Untyped>, Error> {
        self.admit(id).map(|member| self.handle(member))
    }

    fn admit(&self, id: &str) -> Result<Arc<Member>, Error> {
        self.site.check_listening()?;
        let member = self.site.member(id)?;
        self.run.touch(id);
        member.close_if_gone();
        member.admit()?;
        Ok(member)
    }

    fn handle(&self, member: Arc<Member>) -> Device<Untyped> {
        let (lab, custody) = (self.clone(), member.custody.clone());
        match self.is_plan() {
            true => Device::over(Planned::new(lab, member)),
            false => Device::in_custody(Logged { lab, member }, custody),
        }
    }

    /// Lets go of a device, so that another process may start it. Its next use reaches it again.
    ///
    /// A `stdio:` device ends, and so stops any job. An unknown outcome stays owed.
    pub fn release(&self, id: &str) {
        if let Some(member) = self.site.known(id).filter(|_| !self.is_plan()) {
            member.close();
        }
    }

    /// The same lab for a new run, which has its own log.
    ///
    /// A stop of the lab, or of a device that the run has used, ends the run: every later effect of
    /// it is refused, a reset too.
    #[must_use = "the run ends when this is dropped"]
    pub fn run(&self, name: &str) -> Self {
        match self.is_plan() {
            true => self.clone(),
            false => self.with(Run::stoppable(self.home(), name)),
        }
    }

    /// The same lab for a rehearsal. Reads are real. Effects, saves and stops become
    /// [`steps`](Self::steps), nobody is asked to confirm, and nothing is logged.
    #[must_use = "only what goes through the plan is rehearsed"]
    pub fn plan(&self) -> Self {
        self.with(Run::planned())
    }

    fn with(&self, run: Run) -> Self {
        let (site, run) = (self.site.clone(), self.site.enrol(run));
        let stay = self.stay.clone();
        Self { stay, site, run }
    }

    /// Whether it only rehearses.
    pub fn is_plan(&self) -> bool {
        self.run.plan().is_some()
    }

    /// What a plan would have done so far. A real run has none.
    pub fn steps(&self) -> Vec<Step> {
        self.run.plan().map(|plan| plan.steps()).unwrap_or_default()
    }

    /// The run's id in the log, where it appears with its first entry. A plan has none.
    pub fn run_id(&self) -> Option<&str> {
        self.run.journal().map(|journal| journal.id())
    }

    /// Adds a line of text to the run's log, such as why a script failed.
    pub fn note(&self, text: &str) {
        self.run.record(Fact::note(text));
    }

    /// Why this run was stopped, once any process has stopped the lab or a device that it has used.
    ///
    /// The lab's own run forgets the stop when it resets a device.
    pub fn stopped(&self) -> Option<String> {
        self.run.stopped()
    }

    /// Waits for `time`. A plan does not wait.
    ///
    /// # Errors
    /// As soon as the run is [stopped](Self::stopped).
    pub fn sleep(&self, time: Duration) -> Result<(), Error> {
        self.run
            .sleep(if self.is_plan() { Duration::ZERO } else { time })
    }
}

impl fmt::Debug for Lab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Lab").field("home", &self.home()))
            .field("run", &self.run_id())
            .finish_non_exhaustive()
    }
}
