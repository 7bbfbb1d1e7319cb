//! One row for each command id: only an open row can run, and a resend is a lookup.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::window::Window;
use super::{Session, Stamp};
use crate::record::{Digest, Error, ErrorKind, JobRecord, Receipt};

/// The most ids that are open and unused. The oldest is then closed as not run.
const MOST_OPEN: usize = 4096;
/// The most ended commands that are remembered.
const MOST_ENDED: usize = 4096;

/// What the device knows of a command.
#[derive(Clone, Debug)]
pub(crate) enum Standing {
    /// It never ran, and now never will.
    NotRun,
    /// It is under way, perhaps as this job.
    Running(Option<Box<JobRecord>>),
    Finished(Arc<Receipt>),
    /// Its row is gone, or was never this session's.
    Unknown,
}

#[derive(Default)]
pub(super) struct Commands {
    serials: u64,
    open: BTreeMap<u64, (Session, Stamp)>,
    /// One for each caller or job at work, so they are few. They are never evicted.
    running: Vec<Row>,
    /// Nearly every look-up is for the newest, so a scan costs less than keeping an index.
    ended: Window<Row, MOST_ENDED>,
}

struct Row {
    serial: u64,
    session: Session,
    /// Kept only where the caller knew the id, and so could resend.
    asked: Option<Box<Digest>>,
    standing: Standing,
    /// The first reply's, for a resend.
    method_hint: Option<Box<str>>,
}

/// What a request with an id turns out to be.
pub(super) enum Claim {
    /// The first, under an id that was opened then.
    First(Stamp),
    Resend,
}

impl Commands {
    pub(super) fn open(&mut self, session: &Session, stamp: Stamp) -> u64 {
        if self.open.len() >= MOST_OPEN
            && let Some((oldest, (session, _))) = self.open.pop_first()
        {
            self.close_unused(oldest, session);
        }
        self.serials += 1;
        self.open.insert(self.serials, (session.clone(), stamp));
        self.serials
    }

    /// Opens and claims a row in one step, for a request that came without an id.
    pub(super) fn begin(&mut self, session: &Session) -> u64 {
        self.serials += 1;
        self.start(self.serials, session.clone(), None);
        self.serials
    }

    pub(super) fn claim(
        &mut self,
        serial: u64,
        session: &Session,
        asked: Digest,
    ) -> Result<Claim, Error> {
        if let Some(opened) = self.take_open(serial, session) {
            self.start(serial, session.clone(), Some(Box::new(asked)));
            return Ok(Claim::First(opened));
        }
        let row = self.row(serial, session).ok_or_else(Standing::forgotten)?;
        match (&row.standing, &row.asked) {
            (Standing::NotRun, _) => Err(Standing::not_run()),
            (_, Some(first)) if **first == asked => Ok(Claim::Resend),
            _ => Err(Error::new(
                ErrorKind::InvalidParams,
                "this commandId belongs to another request; get a new one from commands/open",
            )
            .with("reason", "command_reused")),
        }
    }

    /// Closes the row if it is still open, so that the answer stays true.
    pub(super) fn reconcile(&mut self, serial: u64, session: &Session) -> Standing {
        if self.take_open(serial, session).is_some() {
            self.close_unused(serial, session.clone());
        }
        (self.row(serial, session)).map_or(Standing::Unknown, |row| row.standing.clone())
    }

    /// Keeps `fresh` if there is one, and gives what the command's reply carries.
    pub(super) fn method_hint(
        &mut self,
        serial: u64,
        session: &Session,
        fresh: Option<String>,
    ) -> Option<String> {
        let kept = &mut self.row(serial, session)?.method_hint;
        *kept = fresh.map(Into::into).or(kept.take());
        kept.as_deref().map(str::to_owned)
    }

    pub(super) fn is_running(&self, serial: u64) -> bool {
        self.running.iter().any(|row| row.serial == serial)
    }

    pub(super) fn finish(&mut self, receipt: Arc<Receipt>, bytes: usize) {
        self.end(
            receipt.command_id.serial,
            Standing::Finished(receipt),
            bytes,
        );
    }

    fn row(&mut self, serial: u64, session: &Session) -> Option<&mut Row> {
        let mut rows = self.running.iter_mut().chain(self.ended.iter_mut().rev());
        (rows.find(|row| row.serial == serial)).filter(|row| row.session == *session)
    }

    fn take_open(&mut self, serial: u64, session: &Session) -> Option<Stamp> {
        self.open.get(&serial).filter(|row| row.0 == *session)?;
        self.open.remove(&serial).map(|(_, opened)| opened)
    }

    fn start(&mut self, serial: u64, session: Session, asked: Option<Box<Digest>>) {
        self.running.push(Row {
            serial,
            session,
            asked,
            standing: Standing::Running(None),
            method_hint: None,
        });
    }

    fn close_unused(&mut self, serial: u64, session: Session) {
        self.start(serial, session, None);
        self.end(serial, Standing::NotRun, 0);
    }

    fn end(&mut self, serial: u64, standing: Standing, bytes: usize) {
        if let Some(place) = self.running.iter().position(|row| row.serial == serial) {
            let row = self.running.swap_remove(place);
            self.ended.push(Row { standing, ..row }, bytes);
        }
    }
}

impl Standing {
    /// The error for [`Self::NotRun`].
    pub(crate) fn not_run() -> Error {
        let message = "this command was closed before it arrived, so it did not run";
        Error::new(ErrorKind::Failed, message).with("reason", "command_closed")
    }

    /// The error for [`Self::Unknown`]. It is no refusal: an earlier copy may have run.
    pub(crate) fn forgotten() -> Error {
        let message = "the device has no record of this command, which is too old or from before \
                       a restart; it was not run now, and may have run before";
        (Error::new(ErrorKind::DeviceFault, message).with("outcome", "unknown"))
            .with("reason", "command_unknown")
    }
}
