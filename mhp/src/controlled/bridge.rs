//! The client's hold on its peer: two lanes, the requests that it still owns, and the close.
//!
//! Locks are taken in one order: the runtime's, this one, the peer's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;
use std::{fmt, io};

use serde_json::Value;

use super::{Cancellation, Lane, Peer, RequestId, Unanswered};
use crate::link::Lender;
use crate::request::Ticket;
use crate::sync::{self, Condvar, Mutex};

type Work = Box<dyn FnOnce() + Send>;
type ThreadStarter = dyn Fn(&str, Work) -> io::Result<()> + Send + Sync;

const CLOSED: &str = "the controlled client is closed";

/// A [`Peer`] as one device holds it. Give it to [`Builder::link`](crate::client::Builder::link),
/// and keep a clone to close the peer or to see what is still pending.
///
/// [`Peer`] has an example.
#[derive(Clone)]
pub struct Bridge(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub(super) peer: Arc<dyn Peer>,
    start_thread: Box<ThreadStarter>,
    lender: OnceLock<Weak<dyn Lender>>,
    pub(super) state: Mutex<State>,
    pub(super) changed: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    /// For each lane, how to end the wait of whoever has the turn.
    turns: [Option<Cancellation>; 2],
    /// The ordinary turn is a job's, so a stop withdraws its requests.
    is_job: bool,
    pub(super) owned: [Option<Owned>; 2],
    pub(super) is_mounted: bool,
    pub(super) is_discovered: bool,
    is_closed: bool,
    cleanup: Cleanup,
}

/// A request that has not retired.
pub(super) struct Owned {
    pub(super) id: RequestId,
    pub(super) ticket: Option<Ticket>,
    pub(super) is_effect: bool,
    pub(super) stage: Stage,
}

pub(super) enum Stage {
    Unstarted,
    Running,
    Answered(Result<Value, Unanswered>),
    /// Nobody waits for it, so whatever it brings is dropped.
    Abandoned,
    /// Abandoned, and no thread is waiting for it to retire yet.
    Unwatched,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Cleanup {
    #[default]
    Owed,
    Running,
    Done,
    /// The peer is its caller's to close.
    NotOurs,
}

/// The sole use of a lane, for one transaction.
pub(super) struct Turn {
    pub(super) bridge: Bridge,
    pub(super) lane: Lane,
    pub(super) deadline: Instant,
    pub(super) cancellation: Cancellation,
}

impl Bridge {
    /// Owns `peer`, and closes it when the device shuts down.
    pub fn new(peer: Arc<impl Peer>) -> Self {
        Self::with_thread_starter(peer, sync::spawn)
    }

    /// Uses `peer`, and leaves closing it to the caller.
    pub fn borrowing(peer: Arc<impl Peer>) -> Self {
        let bridge = Self::new(peer);
        bridge.0.state.lock().cleanup = Cleanup::NotOurs;
        bridge
    }

    /// As [`new`](Self::new), with `start` given the name and work of each thread to start.
    ///
    /// If `start` fails, work that has not begun never will, and work that has remains owned.
    pub fn with_thread_starter(
        peer: Arc<impl Peer>,
        start: impl Fn(&str, Box<dyn FnOnce() + Send>) -> io::Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Shared {
            peer,
            start_thread: Box::new(start),
            lender: OnceLock::new(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }))
    }

    /// The requests that have not retired: at most one for each lane.
    pub fn pending(&self) -> Vec<RequestId> {
        let state = self.0.state.lock();
        state.owned.iter().flatten().map(|it| it.id).collect()
    }

    /// Ends all calls, publication and proof at once, without blocking. The peer is closed when
    /// its last request has retired. Repeat it if the thread for that could not start.
    ///
    /// It says nothing of the instrument: stop that first.
    pub fn close(&self) {
        self.lose(CLOSED);
        self.shut();
    }

    /// Whether it is closed, nothing is pending, and a peer that it owns has freed everything.
    pub fn is_released(&self) -> bool {
        let state = self.0.state.lock();
        let is_clean = match state.cleanup {
            Cleanup::Owed | Cleanup::Running => false,
            Cleanup::Done => self.0.peer.is_released(),
            Cleanup::NotOurs => true,
        };
        is_clean && state.is_closed && state.is_idle()
    }

    /// The close of a device that is shutting down, and so has nothing to latch.
    pub(super) fn shut(&self) {
        let mut state = self.0.state.lock();
        state.is_closed = true;
        let turns = state.turns.clone();
        drop(state);
        turns.iter().flatten().for_each(|it| self.cancel(it));
        self.0.changed.notify_all();
        self.watch_abandoned();
        self.clean_up();
    }

    pub(super) fn cancel(&self, cancellation: &Cancellation) {
        cancellation.cancel();
        drop(self.0.state.lock());
        self.0.changed.notify_all();
    }

    /// Keeps a job's request from leaving behind a stop, if it has not left yet.
    pub(super) fn withdraw_job(&self) {
        let state = self.0.state.lock();
        if let (true, Some(cancellation)) = (state.is_job, &state.turns[Lane::Ordinary as usize]) {
            cancellation.withdraw();
        }
    }

    pub(super) fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        let state = self.0.state.lock();
        state.check_open()?;
        self.0.peer.while_live(commit)
    }

    /// As [`while_live`](Self::while_live), but a peer that was never asked anything passes too.
    /// It can have proved nothing, and with no stop declared nothing else would let a reset through.
    pub(super) fn unless_lost(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        if self.0.lender.get().is_some() || self.0.peer.loss().is_some() {
            return self.while_live(commit);
        }
        self.0.state.lock().check_open().map(|()| commit())
    }

    /// Waits for the lane, but not past `deadline`.
    pub(super) fn turn(&self, lane: Lane, is_job: bool, deadline: Instant) -> Result<Turn, String> {
        self.watch_abandoned();
        let mut state = self.0.state.lock();
        while state.turns[lane as usize].is_some() && !state.is_closed {
            let patience = deadline.checked_duration_since(Instant::now());
            let patience = patience.ok_or("an earlier transaction still has the lane")?;
            (self.0.changed).wait_until(&mut state, sync::Instant::now() + patience);
        }
        state.check_open()?;
        let cancellation = Cancellation::default();
        state.turns[lane as usize] = Some(cancellation.clone());
        if lane == Lane::Ordinary {
            state.is_job = is_job;
        }
        Ok(Turn {
            bridge: self.clone(),
            lane,
            deadline,
            cancellation,
        })
    }

    /// Learns whom to tell of retirements and of the peer's loss.
    pub(super) fn attach(&self, lender: &Arc<dyn Lender>) {
        self.0.lender.get_or_init(|| {
            let listener = Arc::downgrade(lender);
            self.0.peer.on_loss(Box::new(move |why| {
                listener.upgrade().inspect(|lender| lender.lose(why));
            }));
            Arc::downgrade(lender)
        });
    }

    pub(super) fn retire(&self, lane: Lane) {
        let owned = self.0.state.lock().owned[lane as usize].take();
        if let Some((owned, lender)) = owned.zip(self.lender())
            && let Some(ticket) = owned.ticket
        {
            let is_late = matches!(owned.stage, Stage::Abandoned);
            lender.retire(ticket, owned.is_effect && is_late);
        }
        self.clean_up();
    }

    pub(super) fn start(
        &self,
        name: &str,
        work: impl FnOnce(&Self) + Send + 'static,
    ) -> io::Result<()> {
        let bridge = self.clone();
        (self.0.start_thread)(name, Box::new(move || work(&bridge)))
    }

    fn lender(&self) -> Option<Arc<dyn Lender>> {
        self.0.lender.get()?.upgrade()
    }

    fn lose(&self, why: &str) {
        self.lender().inspect(|lender| lender.lose(why));
    }

    /// A punctual peer retires its own requests by closing, so it is not kept waiting for them.
    fn clean_up(&self) {
        let state = self.0.state.lock();
        let (is_owed, is_idle) = (
            state.is_closed && state.cleanup == Cleanup::Owed,
            state.is_idle(),
        );
        drop(state);
        if is_owed && self.0.peer.is_punctual() {
            self.close_peer();
        } else if is_owed && is_idle {
            // It stays owed, for the next close.
            _ = self.start("mhp-mcp-cleanup", Self::close_peer);
        }
    }

    fn close_peer(&self) {
        let mut state = self.0.state.lock();
        if state.cleanup != Cleanup::Owed {
            return;
        }
        state.cleanup = Cleanup::Running;
        drop(state);
        let closed = catch_unwind(AssertUnwindSafe(|| self.0.peer.close()));
        self.0.state.lock().cleanup = closed.map_or(Cleanup::Owed, |()| Cleanup::Done);
    }
}

impl State {
    pub(super) fn check_open(&self) -> Result<(), String> {
        match self.is_closed {
            true => Err(CLOSED.into()),
            false => Ok(()),
        }
    }

    fn is_idle(&self) -> bool {
        self.owned.iter().all(Option::is_none)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.bridge.0.state.lock().turns[self.lane as usize] = None;
        self.bridge.0.changed.notify_all();
    }
}

impl<P: Peer> From<P> for Bridge {
    fn from(peer: P) -> Self {
        Self::new(Arc::new(peer))
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bridge")
            .field("pending", &self.pending())
            .finish()
    }
}
