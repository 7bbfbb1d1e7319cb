//! The real runtime, ledger and links under shuttle. `docs/guarantees.md` says how to run it.
//!
//! Each scenario only says who races whom. [`world`] and [`rig`] hold the promises.

mod drivers;
mod rig;
mod world;

use std::time::Duration;

use serde_json::json;

use crate::DeviceState;
use rig::{Setup, at_once, dawdle, is_done, search};

#[test]
fn a_write_and_a_job_race_two_stops() {
    search(Setup::default(), |rig| {
        let (write, job) = (rig.write(1), rig.job(2));
        at_once(&[
            &|| _ = rig.run(&write),
            &|| _ = rig.run(&job),
            &|| rig.stop(),
            &|| rig.stop(),
        ]);
        rig.recover();
    });
}

#[test]
fn a_write_and_a_job_race_a_stop_and_its_reset() {
    search(Setup::default(), |rig| {
        let (write, job) = (rig.write(1), rig.job(2));
        let late = |request| {
            dawdle();
            rig.run(request);
        };
        at_once(&[&|| late(&write), &|| late(&job), &|| {
            rig.stop();
            rig.run(&rig.reset(3));
        }]);
        rig.recover();
    });
}

#[test]
fn two_resets_race_a_second_stop_and_a_write() {
    search(Setup::default(), |rig| {
        rig.stop();
        at_once(&[
            &|| _ = rig.run(&rig.reset(1)),
            &|| _ = rig.run(&rig.reset(2)) && rig.run(&rig.write(3)),
            &|| rig.stop(),
        ]);
        rig.recover();
    });
}

#[test]
fn a_cancel_races_a_write_a_second_job_and_a_stop() {
    search(Setup::default(), |rig| {
        let job = rig.job(1);
        let id = json!({"id": rig.submit(&job)});
        at_once(&[
            &|| _ = rig.ask("jobs/cancel", id.clone()),
            &|| _ = rig.run(&rig.write(2)),
            &|| _ = rig.run(&rig.job(3)),
            &|| {
                dawdle();
                rig.stop();
            },
        ]);
        rig.reconcile(&job, None);
        assert_eq!(rig.runtime.device_state(), DeviceState::Estop);
        rig.recover();
    });
}

#[test]
fn a_cancel_races_a_pause_and_its_job_always_ends() {
    search(Setup::default(), |rig| {
        let job = rig.job(1);
        let Some(id) = rig.submit(&job) else { return };
        at_once(&[
            &|| _ = rig.ask("jobs/pause", json!({"id": id})),
            &|| _ = rig.run(&rig.resume(2, &id)),
            &|| _ = rig.ask("jobs/cancel", json!({"id": id})),
            &|| _ = rig.run(&rig.write(3)),
        ]);
        rig.reconcile(&job, None);
        rig.recover();
    });
}

#[test]
fn copies_of_a_request_race_its_reconciliation_and_a_stop() {
    search(Setup::default(), |rig| {
        for request in [rig.write(1), rig.job(2)] {
            let send = || _ = rig.run(&request);
            let reconcile = || _ = rig.reconcile(&request, Some(Duration::ZERO));
            at_once(&[&send, &send, &reconcile]);
        }
        let write = rig.write(3);
        at_once(&[&|| _ = rig.run(&write), &|| _ = rig.run(&write), &|| {
            rig.stop()
        }]);
        rig.recover();
    });
}

#[test]
fn an_observer_races_a_stop_that_is_yet_to_be_sent() {
    search(Setup::default(), |rig| {
        rig.run(&rig.write(1));
        at_once(&[&|| _ = rig.run(&rig.write(2)), &|| rig.stop(), &|| {
            for _ in 0..10 {
                if rig.ask("safety/observe", json!({})).unwrap()["stopped"] == true {
                    rig.world.facts().check_proof();
                }
            }
        }]);
        rig.recover();
    });
}

#[test]
fn the_watchdog_races_its_holders_job_and_renewal() {
    let setup = Setup {
        watchdog: true,
        ..Setup::default()
    };
    search(setup, |rig| {
        let job = rig.job(1);
        let ask = |method| rig.runtime.query(&job.session, method, json!({}).into());
        ask("session/acquire").unwrap();
        at_once(&[&|| _ = rig.run(&job), &|| _ = ask("session/renew")]);
        while rig.runtime.device_state() != DeviceState::Estop {
            shuttle::thread::yield_now();
        }
        rig.recover();
    });
}

#[test]
fn an_exit_races_a_job_and_a_write_and_leaves_a_marker_unless_all_is_still() {
    let setup = Setup {
        marker: true,
        ..Setup::default()
    };
    search(setup, |rig| {
        at_once(&[
            &|| _ = rig.run(&rig.job(1)),
            &|| _ = rig.run(&rig.write(2)),
            &|| {
                dawdle();
                rig.runtime.close();
                let mut facts = rig.world.facts();
                if !facts.marker.as_ref().unwrap().exists() {
                    let is_still = facts.moving.is_empty() && facts.on_the_way == 0;
                    facts.require(is_still, "an exit left the motor on, and no marker");
                    facts.sealed = Some("a clean exit");
                }
            },
        ]);
    });
}

#[test]
fn the_markers_removal_races_writes_and_a_stop() {
    let setup = Setup {
        marker: true,
        ..Setup::default()
    };
    search(setup, |rig| {
        rig.run(&rig.write(1));
        at_once(&[&|| _ = rig.run(&rig.write(2)), &|| {
            dawdle();
            rig.stop();
        }]);
        assert!(rig.world.facts().marker.as_ref().unwrap().exists());
    });
}

#[test]
fn a_publication_races_a_cancel_a_stop_an_exit_and_its_reader() {
    search(Setup::default(), |rig| {
        let snap = rig.snap(1);
        let id = json!({"id": rig.submit(&snap)});
        let is_readable = || {
            let path = json!({"path": rig.world.facts().staged});
            (rig.runtime
                .query(&snap.session, "resources/read", path.into()))
            .is_ok()
        };
        let is_done = |patience| is_done(&rig.reconcile(&snap, patience));
        at_once(&[
            &|| assert!(!is_readable() || is_done(Some(Duration::ZERO))),
            &|| _ = rig.ask("jobs/cancel", id.clone()),
            &|| rig.stop(),
            &|| rig.runtime.close(),
        ]);
        assert_eq!(is_done(None), is_readable());
    });
}

#[test]
fn no_control_is_given_while_another_thread_drops_a_pending() {
    search(Setup::default(), |rig| {
        rig.world.facts().arrivals.insert(1, 0);
        let request = rig
            .device
            .control()
            .unwrap()
            .invoke_named("travel", json!({"tag": 1}));
        shuttle::thread::scope(|scope| {
            let pending = request.issue().unwrap();
            scope.spawn(|| drop(pending));
            assert!((0..3).all(|_| rig.device.control().is_err()));
        });
        assert!(rig.device.collect().is_some());
    });
}
