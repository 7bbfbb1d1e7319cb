//! `sim/fault`, and what the instrument underneath makes of each mode.

use serde_json::json;

use crate::sim::Sim;
use crate::wait_until;

#[test]
fn a_refused_dose_never_reaches_the_pump() {
    let mut sim = Sim::start(&["pump"]);
    let fault = json!({"on": "dispense", "mode": "refuse", "times": 2});
    sim.call("sim/fault", fault);
    for _ in 0..2 {
        let id = sim.dispense(0.1);
        let job = sim.finished_job(&id);
        assert_eq!(job["state"], "failed");
        assert_ne!(job["outcome"], "unknown");
        assert_eq!(sim.ping()["state"], "idle");
    }
    assert_eq!(sim.read("doses"), 0);

    let id = sim.dispense(0.1);
    assert_eq!(sim.finished_job(&id)["result"]["volume"], 0.1);
}

#[test]
fn a_dose_whose_reply_is_lost_lands_once_and_latches_a_fault() {
    let mut sim = Sim::start(&["pump", "--speed", "1"]);
    sim.call("sim/fault", json!({"on": "dispense", "mode": "raise"}));
    let id = sim.dispense(10.0);
    assert_eq!(sim.finished_job(&id)["outcome"], "unknown");
    assert_eq!(sim.ping()["state"], "fault");
    wait_until("the stop has run", || sim.read("running") == false);

    let again = json!({"name": "dispense", "params": {"volume": 10}});
    assert_eq!(sim.error_code("actions/invoke", again), -32020);
    assert_eq!(sim.call("safety/reset", json!({}))["state"], "idle");
    assert_eq!(sim.read("doses"), 1);
}

#[test]
fn a_write_is_refused_cleanly_or_lost_after_it_lands() {
    let mut sim = Sim::start(&["gc"]);
    let name = "carrier_flow_setpoint";
    let write = json!({"name": name, "value": 2.5});
    sim.call("sim/fault", json!({"on": name, "mode": "refuse"}));
    assert_eq!(sim.error_code("settings/write", write.clone()), -32000);
    assert_eq!(sim.read("carrier_flow"), 1.5);

    sim.call("sim/fault", json!({"on": name, "mode": "raise"}));
    assert_eq!(sim.error_code("settings/write", write), -32020);
    assert_eq!(sim.read("carrier_flow"), 2.5);
}

#[test]
fn a_dose_that_hangs_lands_in_the_end() {
    let mut sim = Sim::start(&["pump"]);
    let fault = json!({"on": "dispense", "mode": "hang", "hang_s": 0.05});
    sim.call("sim/fault", fault);
    let id = sim.dispense(0.1);
    assert_eq!(sim.finished_job(&id)["state"], "done");
    assert_eq!(sim.read("doses"), 1);
}

#[test]
fn no_stop_is_reported_while_a_dose_may_still_land() {
    // A stop that overtakes the dose is rightly proved, so try until one comes second.
    wait_until("a stop finds the dose in flight", || {
        let mut sim = Sim::start(&["pump", "--speed=1"]);
        let fault = json!({"on": "dispense", "mode": "hang", "hang_s": 3600});
        sim.call("sim/fault", fault);
        let id = sim.dispense(10.0);
        wait_until("the job runs", || sim.job(&id)["state"] == "running");

        let is_unproved = sim.call("safety/estop", json!({}))["stopped"] == false;
        assert_eq!(sim.read("doses"), 0);
        is_unproved && sim.request("safety/reset", json!({}))["error"].is_object()
    });
}
