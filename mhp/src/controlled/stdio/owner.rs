//! The caller's side of an exchange.
//!
//! A caller writes its own request and reads the child's output while it waits, so a call wakes no
//! thread but the child's. Whoever reads a frame delivers it to the lane that it belongs to.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::io::{self, PipeReader};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::frames::Frames;
use super::message::Message;
use super::outbox::Sent;
use super::session::{self, Bells, Session};
use super::{OwnerState, StdioBudget, ThreadWork, supervisor};
use crate::controlled::{Lane, Method, Request, Unanswered, envelope};
use crate::os::child::PrivateDirectory;
use crate::os::pipes::{self, Bell};
use crate::sync::{Mutex, MutexGuard};

/// How much one read takes from a pipe.
pub(super) const CHUNK_BYTES: usize = 64 << 10;

/// How soon a change that rings no bell is noticed.
pub(super) const TICK: Duration = Duration::from_millis(10);

pub(super) type ThreadStarter = Box<dyn Fn(&str, ThreadWork) -> io::Result<()> + Send + Sync>;
pub(super) type LossListener = Box<dyn FnOnce(&str) + Send>;

pub(super) struct Owner {
    pub(super) budget: StdioBudget,
    pub(super) directory: PrivateDirectory,
    pub(super) start_thread: ThreadStarter,
    pub(super) bells: Arc<Bells>,
    /// Taken before `session`, which is free while a frame is parsed.
    reader: Mutex<(Frames, Box<[u8]>)>,
    pub(super) session: Mutex<Session>,
    pub(super) stderr_tail: Mutex<VecDeque<u8>>,
    pub(super) listener: Mutex<Option<LossListener>>,
}

impl Owner {
    pub(super) fn new(
        directory: PrivateDirectory,
        budget: StdioBudget,
        start_thread: ThreadStarter,
    ) -> io::Result<Self> {
        let bells = Arc::new(Bells {
            lanes: [Bell::new()?, Bell::new()?],
            supervisor: Bell::new()?,
        });
        Ok(Self {
            budget,
            directory,
            start_thread,
            reader: Mutex::new((Frames::default(), vec![0; CHUNK_BYTES].into())),
            session: Mutex::new(Session::new(budget, bells.clone())),
            bells,
            stderr_tail: Mutex::default(),
            listener: Mutex::default(),
        })
    }

    pub(super) fn exchange(self: &Arc<Self>, request: &Request) -> Result<Value, Unanswered> {
        let line = self.encode(request).map_err(Unanswered::NotSent)?;
        let (bells, lane) = (self.bells.clone(), request.lane as usize);
        let wake = move || bells.lanes[lane].ring();
        request.cancellation.on_cancel(wake);
        if let Some(why) = reason_to_give_up(request, Sent::Nothing) {
            return Err(Unanswered::NotSent(why.into()));
        }
        let mut session = self.session.lock();
        session.admit(request).map_err(Unanswered::NotSent)?;
        if session.state == OwnerState::New {
            session.state = OwnerState::Starting;
            MutexGuard::unlocked(&mut session, || supervisor::start(self));
        }
        let outcome = self.await_response(&mut session, request, line);
        session.pending[lane] = None;
        session.outbox.vacate(request.lane);
        outcome
    }

    fn encode(&self, request: &Request) -> Result<Vec<u8>, String> {
        if let Method::CallTool { arguments, .. } = &request.method {
            // They lie inside the message and its `params`.
            envelope::check_members(arguments, 2)?;
        }
        session::line(request, &self.budget)
    }

    fn await_response(
        &self,
        session: &mut MutexGuard<Session>,
        request: &Request,
        line: Vec<u8>,
    ) -> Result<Value, Unanswered> {
        let (lane, mut line) = (request.lane, Some(line));
        loop {
            let pending = session.pending[lane as usize].as_mut();
            if let Some((response, _)) = pending.and_then(|pending| pending.response.take()) {
                return Ok(response);
            }
            let sent = session.outbox.sent(lane);
            let own_reason = || reason_to_give_up(request, sent).map(String::from);
            if let Some(why) = session.loss.clone().or_else(own_reason) {
                if sent == Sent::Nothing {
                    return Err(Unanswered::NotSent(why));
                }
                session.abandon(request, &why);
                return Err(Unanswered::Unknown(why));
            }
            if let Some(line) = line.take_if(|_| session.state == OwnerState::Ready) {
                let cancellation = Some(request.cancellation.clone());
                let queued = session.outbox.push(lane.into(), line, cancellation);
                queued.map_err(Unanswered::NotSent)?;
                session.dispatch();
                continue;
            }
            let mut patience = request.deadline.saturating_duration_since(Instant::now());
            if sent == Sent::Nothing {
                // A withdrawal rings no bell.
                patience = patience.min(TICK);
            }
            let stdout = session.stdout.clone();
            MutexGuard::unlocked(session, || {
                let bell = &self.bells.lanes[lane as usize];
                let [has_output, _] = bell.wait([stdout.as_deref(), None], None, patience);
                if let Some(stdout) = stdout.filter(|_| has_output) {
                    self.read(&stdout, Some(lane));
                }
            });
        }
    }

    /// Reads one chunk and delivers its frames. `lane` is the calling thread's, if it has one.
    pub(super) fn read(&self, stdout: &PipeReader, lane: Option<Lane>) {
        let (frames, buffer) = &mut *self.reader.lock();
        let deliver = |frame: Cow<[u8]>| {
            let (bytes, message) = (frame.len(), Message::parse(frame)?);
            let mut session = self.session.lock();
            // Under the same lock, so that nobody collects an error from an owner that looks live.
            let verdict = session.receive(message, bytes, lane);
            verdict.inspect_err(|why| session.fence(why.clone()))
        };
        let held = || self.session.lock().held_bytes();
        let outcome = match pipes::read(stdout, buffer) {
            Some(chunk) => frames.push(chunk, &self.budget, held, deliver),
            None if frames.is_inside_frame() => Err("the child's stdout ended in a frame".into()),
            None => Err("the child's stdout ended".into()),
        };
        if let Err(why) = outcome {
            self.session.lock().fence(why);
        }
    }

    pub(super) fn free_partial_frame(&self) {
        self.reader.lock().0 = Frames::default();
    }
}

fn reason_to_give_up(request: &Request, sent: Sent) -> Option<&'static str> {
    if request.cancellation.is_cancelled() {
        Some("a request was cancelled")
    } else if sent == Sent::Nothing && request.cancellation.is_withdrawn() {
        Some("a request was withdrawn")
    } else {
        (Instant::now() >= request.deadline).then_some("a request's deadline passed")
    }
}
