//! Close, retained workers, and threads that fail to start.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::{io, thread};

use mhp::controlled::{Bridge, Peer, Request, RequestId, Unanswered};
use mhp::{DeviceState, ErrorKind, Outcome};
use mhp_fixtures::rigol::{FakeServer, Step};
use serde_json::{Value, json};

use crate::rig::{Rig, once, run};
use crate::support::{assert_says, attempt, done, ends_as, has_proof, reset, start, wait_until};

/// A peer that is called on workers, holds its first waveform, and counts its closes.
struct Counted {
    server: FakeServer,
    closes: AtomicUsize,
}

impl Counted {
    fn new() -> Arc<Self> {
        Arc::new(Self {
            server: FakeServer::new(once("get_waveform", [Step::Hold])),
            closes: AtomicUsize::new(0),
        })
    }
}

impl Peer for Counted {
    fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
        self.server.exchange(request)
    }

    fn close(&self) {
        self.closes.fetch_add(1, SeqCst);
    }
}

/// A bridge whose threads cannot start while the flag is set.
fn faltering(peer: &Arc<impl Peer>) -> (Bridge, Arc<AtomicBool>) {
    let fails = Arc::new(AtomicBool::new(false));
    let flag = fails.clone();
    let bridge =
        Bridge::with_thread_starter(peer.clone(), move |_, work| match flag.load(SeqCst) {
            true => Err(io::Error::other("no threads left")),
            false => thread::Builder::new().spawn(work).map(drop),
        });
    (bridge, fails)
}

#[test]
fn close_ends_the_proof_and_all_calls_at_once() {
    let rig = Rig::healthy();
    assert!(rig.scope.estop("test").unwrap().report().stopped);
    rig.bridge.close();
    assert!(!rig.has_proof());
    assert_says(
        rig.scope.read_named("trigger_status").unwrap_err(),
        "closed",
    );
    assert_says(rig.scope.estop("again").unwrap_err(), "closed");
    assert_says(reset(&rig.scope, true).unwrap_err(), "no reset can reopen");
    assert_eq!(rig.server.requests().len(), 2);
    assert!(rig.bridge.is_released());
}

#[test]
fn close_retains_a_pending_worker_publishes_nothing_and_cleans_up_after_it() {
    let peer = Counted::new();
    // The cleanup runs in place, so one that came early would show at once.
    let bridge = Bridge::with_thread_starter(peer.clone(), |name, work| {
        match name {
            "mhp-mcp-cleanup" => work(),
            _ => drop(thread::spawn(work)),
        }
        Ok(())
    });
    let scope = start(&bridge, |_| {});
    thread::scope(|threads| {
        threads.spawn(|| ends_as(Outcome::Unknown, &scope, "get_waveform", json!({})));
        wait_until(|| peer.server.held() == 1);
        bridge.close();
    });
    assert_eq!((bridge.pending().len(), peer.closes.load(SeqCst)), (1, 0));
    assert!(!bridge.is_released());
    assert_eq!(
        attempt(&scope, "identify", json!({})).unwrap_err().kind(),
        ErrorKind::DeviceFault
    );
    peer.server.release();
    wait_until(|| bridge.is_released());
    bridge.close();
    assert_eq!((peer.closes.load(SeqCst), has_proof(&scope)), (1, false));
}

#[test]
fn a_result_that_arrives_with_the_close_is_not_published() {
    struct ClosesOnReply(FakeServer, std::sync::OnceLock<Bridge>);

    impl Peer for ClosesOnReply {
        fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
            let response = self.0.exchange(request);
            self.1.get().inspect(|bridge| bridge.close());
            response
        }

        fn is_punctual(&self) -> bool {
            true
        }
    }

    let peer = Arc::new(ClosesOnReply(FakeServer::default(), Default::default()));
    let bridge = Bridge::new(peer.clone());
    let scope = start(&bridge, |_| {});
    done(&scope, "get_screenshot", json!({}));
    peer.1.set(bridge).unwrap();
    assert_says(
        ends_as(Outcome::Failed, &scope, "get_screenshot", json!({})),
        "closed",
    );
}

#[test]
fn shutting_down_closes_an_owned_peer_and_not_a_borrowed_one() {
    for (bridge, closes) in [(Bridge::new as fn(_) -> _, 1), (Bridge::borrowing, 0)] {
        let peer = Counted::new();
        let bridge = bridge(peer.clone());
        drop(start(&bridge, |_| {}));
        wait_until(|| bridge.is_released());
        assert_eq!(peer.closes.load(SeqCst), closes);
    }
}

#[test]
fn a_worker_that_never_ran_is_not_owned_and_its_effect_never_happened() {
    let peer = Counted::new();
    let (bridge, fails) = faltering(&peer);
    let scope = start(&bridge, |_| {});
    done(&scope, "identify", json!({}));
    fails.store(true, SeqCst);
    assert_says(
        ends_as(Outcome::Failed, &scope, "run_control", run()),
        "no threads left",
    );
    assert_eq!(
        (bridge.pending(), peer.server.requests().len()),
        (vec![], 2)
    );
    assert_eq!(scope.status().unwrap().state, DeviceState::Idle);
    fails.store(false, SeqCst);
    done(&scope, "run_control", run());
}

#[test]
fn a_worker_that_ran_stays_owned_though_its_start_failed() {
    let peer = Counted::new();
    let server = peer.server.clone();
    let bridge = Bridge::with_thread_starter(peer.clone(), move |name, work| {
        let before = server.requests().len();
        thread::spawn(work);
        wait_until(|| name != "mhp-mcp-request" || server.requests().len() > before);
        Err(io::Error::other("no acknowledgement"))
    });
    let scope = start(&bridge, |_| {});
    thread::scope(|threads| {
        threads.spawn(|| done(&scope, "get_waveform", json!({})));
        wait_until(|| peer.server.held() == 1);
        assert_eq!(bridge.pending(), [peer.server.requests()[1].id]);
        peer.server.release();
    });
}

#[test]
fn a_cleanup_that_never_started_is_retried_by_another_close() {
    let peer = Counted::new();
    let (bridge, fails) = faltering(&peer);
    fails.store(true, SeqCst);
    bridge.close();
    assert_eq!((bridge.is_released(), peer.closes.load(SeqCst)), (false, 0));
    fails.store(false, SeqCst);
    bridge.close();
    wait_until(|| bridge.is_released());
    assert_eq!(peer.closes.load(SeqCst), 1);
}

#[test]
fn a_retirement_watcher_that_never_started_is_retried_by_a_stop_or_a_close() {
    /// Works on a lost request until the test says otherwise.
    struct Retaining(FakeServer, AtomicBool);

    impl Peer for Retaining {
        fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
            self.0.exchange(request)
        }

        fn is_punctual(&self) -> bool {
            true
        }

        fn retains(&self, _: RequestId) -> bool {
            self.1.load(SeqCst)
        }
    }

    for is_closed in [false, true] {
        let server = FakeServer::new(once("run_control", [Step::Lose]));
        let peer = Arc::new(Retaining(server, true.into()));
        let (bridge, fails) = faltering(&peer);
        let scope = start(&bridge, |_| {});
        fails.store(true, SeqCst);
        ends_as(Outcome::Unknown, &scope, "run_control", run());
        peer.1.store(false, SeqCst);
        assert!(!scope.estop("unwatched").unwrap().report().stopped);
        assert_eq!(bridge.pending().len(), 1);

        fails.store(false, SeqCst);
        if is_closed {
            bridge.close();
            wait_until(|| bridge.is_released());
        } else {
            _ = scope.estop("watched");
            wait_until(|| has_proof(&scope));
            reset(&scope, false).unwrap();
        }
    }
}

#[test]
fn a_peer_that_panics_has_retired_its_request() {
    struct Panics;

    impl Peer for Panics {
        fn exchange(&self, _: &Request) -> Result<Value, Unanswered> {
            panic!("a bug in the peer")
        }
    }

    let bridge = Bridge::from(Panics);
    let error = ends_as(
        Outcome::Failed,
        &start(&bridge, |_| {}),
        "identify",
        json!({}),
    );
    assert_says(error, "the peer panicked");
    assert_eq!(bridge.pending(), []);
}
