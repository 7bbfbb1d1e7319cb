//! The one thread that starts the child, watches it between calls, and sees it retired.

use std::io::PipeReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::owner::{CHUNK_BYTES, Owner, TICK};
use super::{CHILD_ARGUMENT, OwnerState};
use crate::os::child::Group;
use crate::os::pipes;

/// How often an idle child, or one that outlasted every stage, is looked at.
const SLOW_TICK: Duration = Duration::from_millis(50);

/// How often a child that is being closed is looked at.
const CLOSING_TICK: Duration = Duration::from_millis(2);

pub(super) fn start(owner: &Arc<Owner>) {
    let supervisor = Supervisor {
        owner: owner.clone(),
        stdout: None,
        stderr: None,
        buffer: vec![0; CHUNK_BYTES],
    };
    if let Err(error) = (owner.start_thread)("mhp-stdio", Box::new(|| supervisor.run())) {
        let why = format!("the supervisor did not start: {error}");
        owner.session.lock().fence(why);
    }
}

/// Each stream is dropped when it ends.
struct Supervisor {
    owner: Arc<Owner>,
    stdout: Option<Arc<PipeReader>>,
    stderr: Option<PipeReader>,
    buffer: Vec<u8>,
}

impl Supervisor {
    fn run(mut self) {
        let handshake_due = Instant::now() + self.owner.budget.handshake;
        let mut session = self.owner.session.lock();
        if session.loss.is_some() {
            return;
        }
        session.is_supervised = true;
        drop(session);
        match self.spawn() {
            Ok(()) => self.watch(handshake_due),
            Err(why) => self.owner.session.lock().fence(why),
        }
        self.owner.free_partial_frame();
        // A listener that blocks must not hold up the retirement, so it gets a thread if it can.
        let owner = self.owner.clone();
        let is_told = self.owner.listener.lock().is_none()
            || (self.owner.start_thread)("mhp-stdio-loss", Box::new(move || tell(&owner))).is_ok();
        let is_retired = self.close_in_stages();
        if !is_told {
            tell(&self.owner);
        }
        if !is_retired {
            while !self.retires_within(SLOW_TICK, SLOW_TICK) {}
        }
    }

    fn spawn(&mut self) -> Result<(), String> {
        let (group, streams) = Group::spawn(CHILD_ARGUMENT, &self.owner.directory)
            .map_err(|error| format!("the child did not start: {error}"))?;
        self.stdout = Some(Arc::new(streams.stdout));
        self.stderr = Some(streams.stderr);
        let mut session = self.owner.session.lock();
        session.group = Some(group);
        session.stdin = Some(Arc::new(streams.stdin));
        session.stdout = self.stdout.clone();
        session.begin_handshake()
    }

    /// Returns once the owner is fenced and has nothing more to write.
    fn watch(&mut self, handshake_due: Instant) {
        let mut calls = 0;
        loop {
            let mut session = self.owner.session.lock();
            session.check_child();
            session.flush();
            if session.state == OwnerState::Initializing && Instant::now() >= handshake_due {
                let limit = self.owner.budget.handshake;
                session.fence(format!("the handshake took longer than {limit:?}"));
            }
            let blocked = session.stdin.clone().filter(|_| !session.outbox.is_empty());
            if session.loss.is_some() && blocked.is_none() {
                return;
            }
            // While calls come they do the reading, and a second listener would only slow them.
            let is_ready = session.state == OwnerState::Ready;
            let is_busy = is_ready && calls != session.used.len();
            let listens = !is_busy && session.loss.is_none();
            calls = session.used.len();
            drop(session);
            let is_idle = is_ready && !is_busy && blocked.is_none();
            let stdout = self.stdout.as_deref().filter(|_| listens);
            let [has_output, has_errors] = self.owner.bells.supervisor.wait(
                [stdout, self.stderr.as_ref()],
                blocked.as_deref(),
                if is_idle { SLOW_TICK } else { TICK },
            );
            if let Some(stdout) = stdout.filter(|_| has_output) {
                self.owner.read(stdout, None);
            }
            if has_errors {
                self.drain_stderr();
            }
        }
    }

    /// Whether the child was seen to retire.
    fn close_in_stages(&mut self) -> bool {
        let mut session = self.owner.session.lock();
        session.state = OwnerState::Closing;
        (session.stdin, session.stdout) = (None, None);
        drop(session);
        let budget = self.owner.budget;
        let stages: [(fn(&mut Group), _); 3] = [
            (|_| {}, budget.grace),
            (Group::terminate, budget.term),
            (Group::kill, budget.kill),
        ];
        for (signal, patience) in stages {
            self.owner.session.lock().group.iter_mut().for_each(signal);
            if self.retires_within(patience, CLOSING_TICK) {
                return true;
            }
        }
        self.owner.session.lock().state = OwnerState::RetirementUnconfirmed;
        false
    }

    /// Drains both streams until they have ended and the group is gone, which closes the owner.
    fn retires_within(&mut self, patience: Duration, tick: Duration) -> bool {
        let due = Instant::now() + patience;
        loop {
            let mut session = self.owner.session.lock();
            let is_gone = session.group.as_mut().is_none_or(Group::is_gone);
            if is_gone && self.stdout.is_none() && self.stderr.is_none() {
                session.state = OwnerState::Closed;
                return true;
            }
            drop(session);
            if Instant::now() >= due {
                return false;
            }
            let streams = [self.stdout.as_deref(), self.stderr.as_ref()];
            self.owner.bells.supervisor.wait(streams, None, tick);
            self.stdout
                .take_if(|stdout| pipes::read(stdout, &mut self.buffer).is_none());
            self.drain_stderr();
        }
    }

    fn drain_stderr(&mut self) {
        let Some(stderr) = &self.stderr else { return };
        let Some(chunk) = pipes::read(stderr, &mut self.buffer) else {
            self.stderr = None;
            return;
        };
        let most = self.owner.budget.stderr_bytes;
        let chunk = &chunk[chunk.len().saturating_sub(most)..];
        let mut tail = self.owner.stderr_tail.lock();
        let excess = (tail.len() + chunk.len()).saturating_sub(most);
        tail.drain(..excess);
        tail.extend(chunk);
    }
}

/// Calls the listener, unless that was done.
fn tell(owner: &Owner) {
    let listener = owner.listener.lock().take();
    let why = owner.session.lock().loss.clone();
    if let Some((listener, why)) = listener.zip(why) {
        _ = catch_unwind(AssertUnwindSafe(|| listener(&why)));
    }
}
