//! Which thread answers a call.
//!
//! The executor answers what cannot block. The rest goes down three lanes with threads
//! of their own, so that neither a stop nor a look at the jobs waits behind a stuck handler.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::Semaphore;
use tokio::task::yield_now;
use tokio::time::timeout;

use super::routes::Refusal;
use super::seats::{MOST_CONNECTIONS, Seat};
use super::workers::{WORKERS, Workers, enter, on_thread};
use crate::rpc::{Arrival, Call};
use crate::runtime::{Runtime, Session};

const STOPPERS: usize = 16;
const ASIDES: usize = 2;
pub(super) const MOST_THREADS: usize = STOPPERS + WORKERS + ASIDES;
/// The most calls that have a worker or wait for one, and how long they wait.
const MOST_ADMITTED: usize = 256;
const QUEUE_PATIENCE: Duration = Duration::from_secs(1);
/// How many calls go on between two looks at the sockets.
const TURNS: usize = 8;

// Only these calls hold on to a seat, so there is always one for a newcomer.
const _: () = assert!(MOST_ADMITTED + STOPPERS < MOST_CONNECTIONS);

/// Methods that only touch memory, beside those that every transport takes as quick.
const AT_HAND: [&str; 5] = [
    "initialize",
    "commands/open",
    "session/acquire",
    "session/release",
    // On the executor, it cannot stage a hang between a read's check and its answer.
    "sim/fault",
];

#[derive(Clone)]
pub(super) struct Caller {
    pub(super) session: Session,
    pub(super) seat: Arc<Seat>,
}

pub(super) struct Calls {
    runtime: Arc<Runtime>,
    stoppers: Arc<Semaphore>,
    workers: Workers,
    asides: Arc<Semaphore>,
    admitted: Semaphore,
    turns: Semaphore,
}

impl Calls {
    pub(super) fn new(runtime: Arc<Runtime>, workers: Workers) -> Self {
        Self {
            runtime,
            stoppers: Semaphore::new(STOPPERS).into(),
            workers,
            asides: Semaphore::new(ASIDES).into(),
            admitted: Semaphore::new(MOST_ADMITTED),
            turns: Semaphore::new(TURNS),
        }
    }

    /// The reply, which is empty if none is wanted.
    pub(super) async fn answer(&self, call: Call, caller: &Caller) -> Result<Vec<u8>, Refusal> {
        if call.is_stop() {
            return self.stop(call, caller).await;
        }
        let (is_at_hand, is_bulky) = (self.is_at_hand(&call), call.method == "jobs/list");
        // A client that has come to stop the device sends this first.
        let may_pass = call.method == "initialize";
        let arrival = Arrival::new(&self.runtime, call);
        if !may_pass {
            self.await_turn().await;
        }
        let session = caller.session.clone();
        if is_bulky {
            return (self.aside(move |runtime| reply(arrival, runtime, &session))).await;
        }
        if is_at_hand || arrival.is_quick() {
            return Ok(reply(arrival, &self.runtime, &session));
        }
        if let Ok(_admitted) = self.admitted.try_acquire() {
            let _occupied = caller.seat.occupy();
            if let Ok(worker) = timeout(QUEUE_PATIENCE, self.workers.enter()).await {
                let runtime = self.runtime.clone();
                let answer = move || reply(arrival, &runtime, &session);
                return self.workers.run(worker?, answer).await;
            }
        }
        let mut refusal = Vec::new();
        arrival.refuse(&self.runtime, &session, &mut refusal);
        Ok(refusal)
    }

    /// Does work that never waits, but could keep the executor from a stop for too long.
    pub(super) async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Runtime) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let runtime = self.runtime.clone();
        on_thread(enter(&self.asides).await?, move || work(&runtime)).await
    }

    /// Makes a crowd queue here, where a stop passes it, and not in the executor, where it cannot.
    async fn await_turn(&self) {
        let _turn = self.turns.acquire().await;
        yield_now().await;
    }

    async fn stop(&self, call: Call, caller: &Caller) -> Result<Vec<u8>, Refusal> {
        // This waits only for other stops, which hold the latch already.
        let stopper = enter(&self.stoppers).await?;
        let mut owed = OwedStop {
            arrival: Some(Arrival::new(&self.runtime, call)),
            runtime: self.runtime.clone(),
            session: caller.session.clone(),
        };
        let _occupied = caller.seat.occupy();
        on_thread(stopper, move || owed.make()).await
    }

    fn is_at_hand(&self, call: &Call) -> bool {
        let Ok(params) = &call.params else {
            return true;
        };
        if call.method != "signals/read" {
            return AT_HAND.contains(&call.method.as_str());
        }
        let is_at_hand = |name: &str| self.runtime.is_at_hand(name);
        match params.0.get("names") {
            Some(Value::Array(names)) if !names.is_empty() => {
                (names.iter()).all(|name| name.as_str().is_some_and(is_at_hand))
            }
            _ => (self.runtime.bound.descriptor.signals.iter()).all(|it| is_at_hand(&it.name)),
        }
    }
}

/// A latched stop. It is made even if the server ends, or has no thread for it, first.
struct OwedStop {
    arrival: Option<Arrival>,
    runtime: Arc<Runtime>,
    session: Session,
}

impl OwedStop {
    fn make(&mut self) -> Vec<u8> {
        let arrival = self.arrival.take();
        arrival.map_or_else(Vec::new, |it| reply(it, &self.runtime, &self.session))
    }
}

impl Drop for OwedStop {
    fn drop(&mut self) {
        self.make();
    }
}

fn reply(arrival: Arrival, runtime: &Runtime, session: &Session) -> Vec<u8> {
    let mut reply = Vec::with_capacity(256);
    arrival.answer(runtime, session, &mut reply);
    reply
}
