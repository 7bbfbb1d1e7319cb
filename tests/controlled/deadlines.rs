//! The deadlines that requests carry, and the moments at which a peer must be live.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use mhp::controlled::{Bridge, Peer, Request, Unanswered};
use mhp::{DeviceState, Outcome};
use mhp_fixtures::rigol::{FakeServer, Step};
use serde_json::{Value, json};

use crate::rig::{Rig, once};
use crate::support::{Scope, assert_says, done, ends_as, has_proof, reset, start};

/// How much later the last request is due than the first.
fn spread(rig: &Rig) -> Duration {
    let requests = rig.server.requests();
    (requests.last().unwrap().deadline).saturating_duration_since(requests[0].deadline)
}

#[test]
fn the_requests_of_one_stop_share_its_deadline() {
    let rig = Rig::new(once("run_control", [Step::Delay(1000)]));
    assert!(rig.scope.estop("test").unwrap().report().stopped);
    assert!(spread(&rig) < Duration::from_millis(1000));
}

#[test]
fn a_whole_command_gets_twice_the_time_of_one_request() {
    let slow = || [Step::Delay(1100)];
    let scenario = once("tools/list", slow()).once("get_status", slow());
    let rig = Rig::with(scenario, |it| it.request_timeout_ms = 2000);
    done(&rig.scope, "get_waveform", json!({"mode": "memory"}));
    assert!(spread(&rig) <= Duration::from_millis(2000));
}

#[test]
fn a_request_past_the_declared_size_is_not_sent() {
    let rig = Rig::with(Default::default(), |it| {
        it.max_message_bytes = 20;
        it.tools.iter_mut().for_each(|tool| tool.max_bytes = 20);
    });
    assert_says(
        ends_as(Outcome::Failed, &rig.scope, "identify", json!({})),
        "not sent: the request is",
    );
    assert!(rig.server.requests().is_empty());
}

/// A peer that answers everything, is live for only this many commits, and tells no listener.
fn live_for(commits: usize) -> Scope {
    struct Fading(FakeServer, AtomicUsize);

    impl Peer for Fading {
        fn exchange(&self, request: &Request) -> Result<Value, Unanswered> {
            self.0.exchange(request)
        }

        fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
            let spent = self
                .1
                .try_update(SeqCst, SeqCst, |left| left.checked_sub(1));
            spent.map(|_| commit()).map_err(|_| "it faded".into())
        }
    }

    start(
        &Bridge::from(Fading(FakeServer::default(), commits.into())),
        |_| {},
    )
}

#[test]
fn a_peer_lost_just_before_a_commit_gives_no_result_proof_or_reset() {
    let scope = live_for(0);
    assert_says(
        ends_as(Outcome::Failed, &scope, "get_screenshot", json!({})),
        "it faded",
    );
    assert!(!scope.estop("test").unwrap().report().stopped);

    // Lost between the guard before staging and the one after it.
    let staged = ends_as(Outcome::Failed, &live_for(1), "get_screenshot", json!({}));
    assert_says(staged, "it faded");

    let scope = live_for(1);
    assert!(scope.estop("test").unwrap().report().stopped);
    assert!(!has_proof(&scope));

    let scope = live_for(2);
    scope.estop("test").unwrap();
    assert_says(reset(&scope, false).unwrap_err(), "it faded");
    assert_eq!(scope.status().unwrap().state, DeviceState::Estop);
}
