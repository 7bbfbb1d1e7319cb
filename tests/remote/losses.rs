use std::time::Duration;

use mhp::client::Issued;
use mhp::http::{Http, Server};
use mhp::{Control, Device, Event, Fenced, Outcome, Progress, Remote, RunError};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::proxy::{Mishap, Proxy};
use crate::rig::{self, Motor, Stirrer};
use crate::served::{Over, PATIENCE, await_event, serve_http, wait_until};

const WRITE: &str = "settings/write";
/// The speed that the stirrer's `kick` sets.
const KICKED: f64 = 1.0;

trials! {
    a_refused_connection_leaves_the_request_unissued,
    a_lost_reply_is_fenced_until_its_receipt_is_fetched,
    a_request_that_arrives_after_reconcile_does_not_run,
    a_redirect_or_a_gateways_error_is_neither_followed_nor_a_refusal,
    a_restart_forgets_the_lost_request_and_takes_the_next,
    a_lost_stop_is_sent_again,
    neither_a_lost_greeting_nor_a_long_reason_costs_a_stop,
    a_subscriber_is_not_told_of_a_failure_that_is_over,
    a_broken_event_stream_reconnects_and_marks_the_gap,
    a_wait_ends_though_no_event_comes,
    a_cut_at_any_byte_leaves_the_count_equal_to_the_receipts,
    thousands_of_mishaps_leave_the_count_equal_to_the_receipts,
    ; each:
    a_write_that_outlasts_the_timeout_is_followed_to_its_end,
}

struct Proxied {
    device: Device<Stirrer>,
    local: Device<Stirrer>,
    motor: Motor,
    proxy: Proxy,
    server: Server,
}

fn proxied(timeout: Duration) -> Proxied {
    let (local, motor) = rig::start();
    let server = serve_http(&local);
    let proxy = Proxy::before(server.address());
    let mut device = None;
    // A short timeout can pass on a busy machine.
    wait_until(|| {
        device = Device::connect(Remote::new(&proxy.url).timeout(timeout)).ok();
        device.is_some()
    });
    Proxied {
        device: device.unwrap(),
        local,
        motor,
        proxy,
        server,
    }
}

type Lost = Fenced<Control<Stirrer>, Issued<Stirrer, mhp::request::Nothing>>;

impl Proxied {
    fn lose_write(&self, speed: f64, mishap: Mishap) -> Lost {
        self.proxy.spoil_next(WRITE, mishap);
        let write = self.device.control().unwrap().write(Stirrer::SPEED, speed);
        write.issue().unwrap().settle().unwrap_err()
    }
}

fn a_refused_connection_leaves_the_request_unissued() {
    let (local, motor) = rig::start();
    let server = serve_http(&local);
    let (address, device) = (server.address(), Device::connect(server.url()).unwrap());
    let stirrer = device.control().unwrap().write(Stirrer::SPEED, 1.0).run();
    drop(server);
    let refused = stirrer.unwrap().write(Stirrer::SPEED, 2.0).issue();
    let refused = refused.unwrap_err();
    assert_eq!(refused.error.data()["reason"], "not_sent");

    let _server = local.serve_http(Http::at(address).bind().unwrap()).unwrap();
    refused.request.run().unwrap();
    assert_eq!(motor.writes(), [1.0, 2.0]);
}

fn a_lost_reply_is_fenced_until_its_receipt_is_fetched() {
    let it = proxied(PATIENCE);
    let fenced = it.lose_write(7.0, Mishap::CutReply(0));
    // The write went over a pooled connection, which is where HTTP libraries like to resend.
    assert_eq!(it.proxy.with(|state| state.connections), 1);
    it.proxy.plan(|_| Mishap::CutRequest(0));
    let Progress::Fenced(fenced) = fenced.reconcile() else {
        panic!("the device was out of reach");
    };
    it.proxy.plan(|_| Mishap::None);
    let Progress::Retired(retired) = fenced.reconcile() else {
        panic!("the device has the receipt");
    };
    assert_eq!(retired.receipt().unwrap().value, 7.0);
    assert_eq!((it.proxy.count(WRITE), it.motor.writes()), (1, vec![7.0]));
}

fn a_request_that_arrives_after_reconcile_does_not_run() {
    let it = proxied(PATIENCE);
    let settled = it.lose_write(7.0, Mishap::Hold).reconcile().wait();
    assert!(matches!(settled, Err(RunError::Refused { .. })));
    assert_eq!(it.proxy.deliver_late(), 1);
    assert!(it.motor.writes().is_empty());
}

fn a_redirect_or_a_gateways_error_is_neither_followed_nor_a_refusal() {
    let it = proxied(PATIENCE);
    let statuses = [200, 301, 303, 307, 308, 408, 429, 500, 502, 503, 504];
    for status in statuses {
        let fenced = it.lose_write(status.into(), Mishap::Status(status));
        fenced.reconcile().wait().unwrap();
    }
    assert_eq!(it.proxy.count(WRITE), statuses.len());
    assert_eq!(it.motor.writes(), statuses.map(f64::from));
}

fn a_restart_forgets_the_lost_request_and_takes_the_next() {
    let it = proxied(PATIENCE);
    let fenced = it.lose_write(7.0, Mishap::CutReply(0));
    let address = it.server.address();
    drop((it.server, it.local));
    let restarted = rig::builder(&it.motor).start().unwrap();
    let _server = restarted.serve_http(Http::at(address).bind().unwrap());
    let Progress::Fenced(fenced) = fenced.reconcile() else {
        panic!("a device that has forgotten must not say that nothing ran");
    };
    let proof = it.device.estop("lost").unwrap().observe().unwrap();
    let stirrer = fenced.recover_without_outcome(proof).unwrap();
    let stirrer = stirrer.reset().run().unwrap();
    stirrer.write(Stirrer::SPEED, 8.0).run().unwrap();
    assert_eq!(it.motor.writes(), [7.0, 8.0]);
}

fn a_lost_stop_is_sent_again() {
    for mishap in [Mishap::CutRequest(0), Mishap::DropRequest] {
        let it = proxied(Duration::from_secs(3600));
        it.proxy.spoil_next("safety/estop", mishap);
        assert!(it.device.estop("smoke").unwrap().report().stopped);
    }
}

fn neither_a_lost_greeting_nor_a_long_reason_costs_a_stop() {
    let it = proxied(PATIENCE);
    it.proxy.spoil_next("initialize", Mishap::CutRequest(0));
    let device = Device::<Stirrer>::connect(&it.proxy.url).unwrap();
    let stop = device.estop(&"€".repeat(2 << 20)).unwrap();
    assert!(stop.report().stopped);
}

fn a_subscriber_is_not_told_of_a_failure_that_is_over() {
    let (local, _) = rig::start();
    let server = serve_http(&local);
    let (address, url) = (server.address(), server.url());
    let device = Device::<Stirrer>::connect(url).unwrap();
    drop(server);
    // Each failure doubles the pause before the next attempt.
    assert!((0..10).all(|_| device.subscribe().is_err()));
    let _server = local.serve_http(Http::at(address).bind().unwrap()).unwrap();
    // An attempt may have been under way.
    _ = device.subscribe().or_else(|_| device.subscribe()).unwrap();
}

fn a_broken_event_stream_reconnects_and_marks_the_gap() {
    let it = proxied(PATIENCE);
    let mut events = it.device.subscribe().unwrap();
    it.proxy.cut_streams();
    await_event(&mut events, |it| matches!(it, Event::Gap { .. }));
    it.local.estop("a drill").unwrap();
    await_event(&mut events, |it| matches!(it, Event::Estop { .. }));
}

fn a_wait_ends_though_no_event_comes() {
    let it = proxied(PATIENCE);
    it.proxy.with(|state| state.withholds_events = true);
    let _events = it.device.subscribe().unwrap();
    let job = it
        .device
        .control()
        .unwrap()
        .invoke(Stirrer::STIR, ())
        .issue();
    let waiter = std::thread::spawn(|| job.unwrap().settle().unwrap().outcome());
    wait_until(|| it.proxy.count("commands/reconcile") > 1);
    it.local.estop("enough").unwrap();
    assert_eq!(waiter.join().unwrap(), Outcome::Cancelled);
}

fn a_write_that_outlasts_the_timeout_is_followed_to_its_end(over: Over) {
    let (local, motor) = rig::start();
    let (target, _server) = over.serve(&local);
    let device = Device::connect(Remote::new(target).timeout(Duration::from_secs(2))).unwrap();
    motor.with(|facts| facts.is_held = true);
    let write = device.control().unwrap().write(Stirrer::SPEED, 7.0);
    let Progress::Pending(write) = write.issue().unwrap().settle().unwrap_err().reconcile() else {
        panic!("the write is still inside the instrument");
    };
    motor.with(|facts| facts.is_held = false);
    write.wait().unwrap();
    assert_eq!(motor.writes(), [7.0]);
}

/// What the caller has been told.
#[derive(Default)]
struct Account {
    /// The speed of each request whose receipt says that it was done.
    receipts: Vec<f64>,
    fences: usize,
    not_run: usize,
}

impl Account {
    /// Sets the speed, by a write or for [`KICKED`] by an action, and reconciles until it knows.
    fn request(&mut self, device: &Device<Stirrer>, speed: f64) {
        let stirrer = device.untyped().control().unwrap();
        let request = match speed {
            KICKED => (stirrer.invoke_named("kick", json!({}))).approve(|_| true),
            _ => Ok(stirrer.write_named("speed", speed)),
        };
        let Ok(Some(pending)) = request.map(|request| request.issue().ok()) else {
            return self.not_run += 1;
        };
        let mut progress = Progress::Pending(pending);
        for _ in 0..100 {
            progress = match progress {
                Progress::Pending(pending) => pending.poll(PATIENCE),
                Progress::Fenced(fenced) => {
                    self.fences += 1;
                    fenced.reconcile()
                }
                Progress::Retired(retired) => {
                    return match retired.receipt().map(|receipt| receipt.outcome) {
                        Some(Outcome::Done) => self.receipts.push(speed),
                        _ => self.not_run += 1,
                    };
                }
            };
        }
        panic!("it was never settled");
    }
}

fn a_cut_at_any_byte_leaves_the_count_equal_to_the_receipts() {
    let (it, mut account) = (proxied(PATIENCE), Account::default());
    account.request(&it.device, 1000.0);
    // Ids and times grow by a few digits.
    let (request, reply) = it.proxy.with(|state| state.lengths);
    let cuts = (0..request + 16).map(Mishap::CutRequest);
    let cuts = cuts.chain((0..reply + 16).map(Mishap::CutReply));
    for (speed, cut) in (1001..).zip(cuts) {
        it.proxy.spoil_next(WRITE, cut);
        account.request(&it.device, speed.into());
    }
    assert_eq!(it.motor.writes(), account.receipts);
    assert!(account.not_run >= request && account.receipts.len() > reply);
    assert_eq!(it.proxy.count(WRITE), 1 + request + reply + 32);
}

fn thousands_of_mishaps_leave_the_count_equal_to_the_receipts() {
    const REQUESTS: u32 = 3000;
    let timeout = Duration::from_millis(100);
    let (it, mut account) = (proxied(timeout), Account::default());
    let mishaps = prop_oneof![
        600 => Just(Mishap::None),
        80 => (0..400_usize).prop_map(Mishap::CutRequest),
        120 => (0..700_usize).prop_map(Mishap::CutReply),
        60 => Just(Mishap::Hold),
        60 => Just(Mishap::Copy),
        40 => prop::sample::select(&[307, 502, 504]).prop_map(Mishap::Status),
        34 => (0..2000_u64).prop_map(|it| Mishap::Delay(Duration::from_micros(it))),
        2 => (9..12_u32).prop_map(move |tenths| Mishap::Delay(timeout * tenths / 10)),
        2 => Just(Mishap::DropRequest),
        2 => Just(Mishap::DropReply),
    ];
    let mut seeded = TestRunner::deterministic();
    let mishaps: Vec<_> = (0..10_000)
        .map(|_| mishaps.new_tree(&mut seeded).unwrap().current())
        .collect();
    let mut mishaps = mishaps.into_iter().cycle();
    it.proxy.plan(move |_| mishaps.next().unwrap());

    let mut late = 0;
    for request in 0..REQUESTS {
        match request % 4 {
            0 => account.request(&it.device, KICKED),
            _ => account.request(&it.device, f64::from(request + 1)),
        }
        if request % 7 == 0 {
            late += it.proxy.deliver_late();
        }
    }
    late += it.proxy.deliver_late();
    assert_eq!(it.motor.writes(), account.receipts);
    let (
        done,
        Account {
            fences, not_run, ..
        },
    ) = (account.receipts.len(), account);
    let tally = format!("{done} done, {not_run} not run, {fences} fences, {late} late");
    assert!(
        done > 1500 && not_run > 100 && fences > 500 && late > 200,
        "{tally}"
    );
}
