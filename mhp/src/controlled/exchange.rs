//! One request, from its place in a lane to its retirement. A timeout ends only the waiting.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::bridge::{Owned, Stage, State};
use super::{Bridge, Lane, Request, RequestId, Unanswered};
use crate::link::{Fault, Permit};
use crate::sync;

/// How often a peer is asked whether it still works on an abandoned request.
const RETIREMENT_POLL: Duration = Duration::from_millis(5);

type Response = Result<Value, Unanswered>;

impl State {
    fn stage(&mut self, request: &Request) -> Option<&mut Stage> {
        let owned = self.owned[request.lane as usize].as_mut();
        Some(&mut owned.filter(|it| it.id == request.id)?.stage)
    }
}

impl Bridge {
    /// Sends `request` at most once. An error is a rejection if provably nothing left.
    pub(super) fn exchange(
        &self,
        request: &Request,
        permit: &mut Permit<'_>,
    ) -> Result<Value, Fault> {
        self.attach(permit.lender());
        self.own(request, permit).map_err(not_sent)?;
        if let Err(overtaken) = permit.admit() {
            self.retire(request.lane);
            return Err(overtaken);
        }
        let response = match self.0.peer.is_punctual() {
            true => Some(self.ask(request)),
            false => self.ask_on_worker(request),
        };
        let Some(response) = response else {
            let why = match request.cancellation.is_cancelled() {
                true => "its caller gave up before the peer answered",
                false => "the peer did not answer in time",
            };
            request.cancellation.cancel();
            return Err(Fault::new(Unanswered::Unknown(why.into())));
        };
        if matches!(response, Err(Unanswered::Unknown(_))) && self.0.peer.retains(request.id) {
            self.abandon(request);
        } else {
            self.retire(request.lane);
        }
        response.map_err(|unanswered| match unanswered {
            Unanswered::NotSent(why) => not_sent(why),
            Unanswered::Unknown(_) => Fault::new(unanswered),
        })
    }

    fn own(&self, request: &Request, permit: &Permit<'_>) -> Result<(), String> {
        let lane = request.lane as usize;
        let state = self.0.state.lock();
        state.check_open()?;
        if let Some(earlier) = &state.owned[lane] {
            return Err(format!(
                "the lane is busy until request {} retires, which its caller gave up on",
                earlier.id
            ));
        }
        if Instant::now() >= request.deadline {
            return Err("its time was up".into());
        }
        drop(state);
        // The turn keeps the lane ours while the runtime's lock is taken.
        let ticket = (request.lane == Lane::Ordinary).then(|| permit.lender().hold());
        let mut state = self.0.state.lock();
        state.owned[lane] = Some(Owned {
            id: request.id,
            ticket,
            is_effect: permit.is_effect(),
            stage: Stage::Unstarted,
        });
        let is_open = state.check_open();
        drop(state);
        is_open.inspect_err(|_| self.retire(request.lane))
    }

    fn ask(&self, request: &Request) -> Response {
        if request.cancellation.is_withdrawn() {
            return Err(Unanswered::NotSent("it was withdrawn".into()));
        }
        catch_unwind(AssertUnwindSafe(|| self.0.peer.exchange(request)))
            .unwrap_or_else(|_| Err(Unanswered::Unknown("the peer panicked".into())))
    }

    /// Gives nothing if the request is left to its worker, which then retires it.
    fn ask_on_worker(&self, request: &Request) -> Option<Response> {
        let copy = request.clone();
        let started = self.start("mhp-mcp-request", move |bridge| bridge.work(&copy));
        let mut state = self.0.state.lock();
        loop {
            let patience = request.deadline.checked_duration_since(Instant::now());
            let patience = patience.filter(|_| !request.cancellation.is_cancelled());
            let stage = state.stage(request)?;
            let patience = match (std::mem::replace(stage, Stage::Running), patience, &started) {
                (Stage::Answered(response), ..) => return Some(response),
                (Stage::Unstarted, _, Err(error)) => {
                    return Some(Err(Unanswered::NotSent(format!(
                        "no thread could start: {error}"
                    ))));
                }
                (Stage::Unstarted, None, _) => {
                    return Some(Err(Unanswered::NotSent(
                        "it was given up before it began".into(),
                    )));
                }
                (_, None, _) => {
                    *stage = Stage::Abandoned;
                    return None;
                }
                (unchanged, Some(patience), _) => {
                    *stage = unchanged;
                    patience
                }
            };
            (self.0.changed).wait_until(&mut state, sync::Instant::now() + patience);
        }
    }

    fn work(&self, request: &Request) {
        match self.0.state.lock().stage(request) {
            Some(stage @ Stage::Unstarted) => *stage = Stage::Running,
            _ => return,
        }
        let response = self.ask(request);
        let mut state = self.0.state.lock();
        if let Some(stage @ Stage::Running) = state.stage(request) {
            *stage = Stage::Answered(response);
            self.0.changed.notify_all();
        } else {
            drop(state);
            self.await_retirement(request.lane, request.id);
        }
    }

    fn abandon(&self, request: &Request) {
        if let Some(stage) = self.0.state.lock().stage(request) {
            *stage = Stage::Unwatched;
        }
        self.watch_abandoned();
    }

    /// Starts a watcher for each abandoned request that has none. If that fails, the request stays
    /// owned, and the next transaction or close tries again.
    pub(super) fn watch_abandoned(&self) {
        let unwatched = self.0.state.lock().owned.each_ref().map(|owned| {
            owned
                .as_ref()
                .is_some_and(|it| matches!(it.stage, Stage::Unwatched))
        });
        for lane in [Lane::Ordinary, Lane::Protective] {
            if unwatched[lane as usize] {
                _ = self.start("mhp-mcp-retirement", move |it| it.watch(lane));
            }
        }
    }

    fn watch(&self, lane: Lane) {
        let id = match &mut self.0.state.lock().owned[lane as usize] {
            Some(Owned {
                id,
                stage: stage @ Stage::Unwatched,
                ..
            }) => {
                *stage = Stage::Abandoned;
                *id
            }
            _ => return,
        };
        self.await_retirement(lane, id);
    }

    fn await_retirement(&self, lane: Lane, id: RequestId) {
        while self.0.peer.retains(id) {
            sync::sleep(RETIREMENT_POLL);
        }
        self.retire(lane);
    }
}

pub(super) fn not_sent(why: String) -> Fault {
    Fault::rejected(Unanswered::NotSent(why))
}
