//! Everything that the owner's one lock guards. Nothing here waits.

use std::collections::{HashSet, VecDeque};
use std::io::{PipeReader, PipeWriter};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;

use super::budget::{PROTECTIVE_IDENTITIES, within};
use super::message::{self, Message};
use super::outbox::{Class, Outbox, Sent};
use super::{OwnerState, StdioBudget};
use crate::codec::json;
use crate::controlled::{Lane, Request, RequestId};
use crate::os::child::Group;
use crate::os::pipes::Bell;

pub(super) struct Session {
    budget: StdioBudget,
    bells: Arc<Bells>,
    pub(super) state: OwnerState,
    /// The first fault.
    pub(super) loss: Option<String>,
    /// Whether a supervisor really runs, whatever its starter said.
    pub(super) is_supervised: bool,
    pub(super) group: Option<Group>,
    pub(super) stdin: Option<Arc<PipeWriter>>,
    pub(super) stdout: Option<Arc<PipeReader>>,
    pub(super) outbox: Outbox,
    pub(super) used: HashSet<RequestId>,
    pub(super) initialization: Option<Value>,
    handshake: RequestId,
    /// By lane.
    pub(super) pending: [Option<Pending>; 2],
    /// By lane: what had left, unanswered, when the owner was fenced.
    pub(super) abandoned: [Option<RequestId>; 2],
    /// When each control frame of the last second came.
    control_times: VecDeque<Instant>,
}

/// One for each thread that may be waiting.
pub(super) struct Bells {
    pub(super) lanes: [Bell; 2],
    pub(super) supervisor: Bell,
}

pub(super) struct Pending {
    id: RequestId,
    /// With the length of its frame.
    pub(super) response: Option<(Value, usize)>,
    control_frames: usize,
}

impl Session {
    pub(super) fn new(budget: StdioBudget, bells: Arc<Bells>) -> Self {
        let handshake = RequestId::fresh();
        Self {
            budget,
            bells,
            state: OwnerState::New,
            loss: None,
            is_supervised: false,
            group: None,
            stdin: None,
            stdout: None,
            outbox: Outbox::default(),
            used: HashSet::from([handshake]),
            initialization: None,
            handshake,
            pending: [None, None],
            abandoned: [None; 2],
            control_times: VecDeque::new(),
        }
    }

    /// Gives `request` its lane and spends its id.
    pub(super) fn admit(&mut self, request: &Request) -> Result<(), String> {
        self.health()?;
        let pending = &mut self.pending[request.lane as usize];
        if pending.is_some() {
            return Err("its lane is busy with another request".into());
        }
        if self.used.contains(&request.id) {
            return Err("its id was used before; build a new request".into());
        }
        let reserved = match request.lane {
            Lane::Ordinary => PROTECTIVE_IDENTITIES,
            Lane::Protective => 0,
        };
        if self.used.len() + reserved >= self.budget.identities {
            return Err("the budget's `identities` are spent; start a new transport".into());
        }
        self.used.insert(request.id);
        *pending = Some(Pending {
            id: request.id,
            response: None,
            control_frames: 0,
        });
        Ok(())
    }

    pub(super) fn health(&self) -> Result<(), String> {
        self.loss.clone().map_or(Ok(()), Err)
    }

    pub(super) fn begin_handshake(&mut self) -> Result<(), String> {
        self.health()?;
        self.state = OwnerState::Initializing;
        self.send(Class::Control, &message::initialize(self.handshake))
    }

    /// Writes what there is room for, and leaves the rest to the supervisor.
    pub(super) fn flush(&mut self) {
        let Some(stdin) = &self.stdin else { return };
        if let Err(why) = self.outbox.flush(&**stdin, self.budget.write) {
            self.stdin = None;
            self.fence(why);
        } else if self.state == OwnerState::Initializing
            && self.initialization.is_some()
            && self.outbox.is_empty()
        {
            self.state = OwnerState::Ready;
            self.bells.lanes.iter().for_each(Bell::ring);
        }
    }

    /// Flushes a frame that was just queued.
    pub(super) fn dispatch(&mut self) {
        self.flush();
        if !self.outbox.is_empty() {
            self.bells.supervisor.ring();
        }
    }

    fn send(&mut self, class: Class, message: &Value) -> Result<(), String> {
        let line = line(message, &self.budget)?;
        within!(self.budget, control_bytes, line.len() - 1)?;
        self.outbox.push(class, line, None)?;
        self.dispatch();
        Ok(())
    }

    /// Takes in a frame of `size` bytes, which the caller in lane `reader`, if any, has read.
    pub(super) fn receive(
        &mut self,
        message: Message,
        size: usize,
        reader: Option<Lane>,
    ) -> Result<(), String> {
        self.health()?;
        match message {
            Message::Control(reply) => {
                self.count_control(size)?;
                reply.map_or(Ok(()), |reply| self.send(Class::Control, &reply))
            }
            Message::Response(id, response)
                if id == self.handshake && self.initialization.is_none() =>
            {
                within!(self.budget, initialization_bytes, size)?;
                message::check_initialization(self.initialization.insert(response))?;
                self.send(Class::Control, &message::initialized())
            }
            Message::Response(id, response) => {
                let verdict = message::check_success(&response);
                let (lane, pending) = self.awaiting(id)?;
                pending.response = Some((response, size));
                if reader != Some(lane) {
                    self.bells.lanes[lane as usize].ring();
                }
                verdict
            }
        }
    }

    fn awaiting(&mut self, id: RequestId) -> Result<(Lane, &mut Pending), String> {
        let lanes = [Lane::Ordinary, Lane::Protective].into_iter();
        for (lane, pending) in lanes.zip(&mut self.pending) {
            if let Some(pending) = pending
                && pending.id == id
                && pending.response.is_none()
                && self.outbox.sent(lane) == Sent::All
            {
                return Ok((lane, pending));
            }
        }
        Err(if self.used.contains(&id) {
            "a response repeats an earlier one, or precedes its request".into()
        } else {
            "a response has an unknown id".into()
        })
    }

    fn count_control(&mut self, size: usize) -> Result<(), String> {
        within!(self.budget, control_bytes, size)?;
        let now = Instant::now();
        self.control_times
            .retain(|&then| now - then < Duration::from_secs(1));
        self.control_times.push_back(now);
        within!(self.budget, control_per_second, self.control_times.len())?;
        for pending in self.pending.iter_mut().flatten() {
            pending.control_frames += 1;
            within!(self.budget, control_per_request, pending.control_frames)?;
        }
        Ok(())
    }

    /// The bytes of the responses that their callers have yet to collect.
    pub(super) fn held_bytes(&self) -> usize {
        let pending = self.pending.iter().flatten();
        let responses = pending.filter_map(|pending| pending.response.as_ref());
        responses.map(|(_, size)| size).sum()
    }

    /// Gives up on a request that has begun to leave. A stop is never called off.
    pub(super) fn abandon(&mut self, request: &Request, why: &str) {
        self.abandoned[request.lane as usize] = Some(request.id);
        let is_issued = self.outbox.sent(request.lane) == Sent::All;
        let was_live = self.loss.is_none();
        self.fence(why.into());
        if was_live && is_issued && request.lane == Lane::Ordinary {
            _ = self.send(Class::Control, &message::cancelled(request.id));
        }
    }

    /// Fences the owner if its child has ended.
    pub(super) fn check_child(&mut self) {
        match self.group.as_mut().and_then(Group::exit) {
            Some(Ok(status)) => self.fence(format!("the child ended with {status}")),
            Some(Err(error)) => self.fence(format!("the child ended unobserved: {error}")),
            None => {}
        }
    }

    /// Loses the owner for good. Only the first cause counts.
    pub(super) fn fence(&mut self, why: String) {
        if self.loss.is_some() {
            return;
        }
        self.loss = Some(why);
        self.state = if self.is_supervised {
            OwnerState::Fenced
        } else {
            OwnerState::Closed
        };
        self.outbox.discard();
        self.bells.lanes.iter().for_each(Bell::ring);
        self.bells.supervisor.ring();
    }
}

/// `message` as it goes on the wire.
pub(super) fn line(message: &impl Serialize, budget: &StdioBudget) -> Result<Vec<u8>, String> {
    let mut line = Vec::with_capacity(256);
    json::write(&mut line, message).map_err(|error| error.to_string())?;
    within!(budget, outgoing_bytes, line.len())?;
    line.push(b'\n');
    Ok(line)
}
