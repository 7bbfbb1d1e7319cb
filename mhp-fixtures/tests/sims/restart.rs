//! How a process ends, and what the next one on the same `--state` makes of it.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::sim::{Sim, refusal, text};
use crate::wait_until;

/// A pump in real time, so that a dose outlasts the test.
fn pump(state: &TempDir) -> Sim {
    Sim::start(&["pump", "--speed", "1", "--state", text(state.path())])
}

fn start_long_dose(sim: &mut Sim) -> Value {
    let id = sim.dispense(10.0);
    wait_until("the motor turns", || sim.read("running") == true);
    id
}

#[test]
fn a_kill_during_a_dose_restarts_in_fault_and_says_why() {
    let state = TempDir::new().unwrap();
    let mut sim = pump(&state);
    let id = start_long_dose(&mut sim);
    sim.kill();

    // The second restart finds a fault that nobody has reset.
    for _ in 0..2 {
        sim = pump(&state);
        let status = sim.ping();
        assert_eq!(status["state"], "fault");
        let reason = status["fault_reason"].as_str().unwrap();
        assert!(reason.contains("`dispense`") && reason.contains(id.as_str().unwrap()));
        let again = json!({"name": "dispense", "params": {"volume": 10}});
        assert_eq!(sim.error_code("actions/invoke", again), -32020);
        sim.close_input();
    }

    sim = pump(&state);
    assert_eq!(sim.call("safety/reset", json!({}))["state"], "idle");
    sim.close_input();
    assert_eq!(pump(&state).ping()["state"], "idle");
}

#[test]
fn the_job_that_a_kill_cut_short_reads_as_unknown() {
    let state = TempDir::new().unwrap();
    let mut sim = pump(&state);
    let id = start_long_dose(&mut sim);
    sim.kill();

    let job = pump(&state).job(&id);
    assert_eq!(job["state"], "failed");
    assert_eq!(job["outcome"], "unknown");
}

#[test]
fn an_estop_stays_latched_however_the_process_ends() {
    for end in [Sim::kill, Sim::close_input] {
        let state = TempDir::new().unwrap();
        let mut sim = pump(&state);
        sim.call("safety/estop", json!({}));
        end(&mut sim);
        assert_eq!(pump(&state).ping()["state"], "estop");
    }
}

#[test]
fn an_idle_device_starts_idle() {
    let state = TempDir::new().unwrap();
    let mut sim = pump(&state);
    sim.call("settings/write", json!({"name": "rate", "value": 5}));
    sim.close_input();

    sim = pump(&state);
    assert_eq!(sim.ping()["state"], "idle");
    sim.kill();
    assert_eq!(pump(&state).ping()["state"], "idle");
}

#[test]
fn a_second_process_on_the_same_state_is_refused() {
    let state = TempDir::new().unwrap();
    let mut first = pump(&state);
    start_long_dose(&mut first);
    let message = refusal(&["pump", "--state", text(state.path())]);
    assert!(message.contains("is already running"), "{message}");
    assert_eq!(first.ping()["state"], "busy");
}

fn ending_during_a_dose_stops_it_and_leaves_no_latch(end: fn(&mut Sim)) {
    let state = TempDir::new().unwrap();
    let mut sim = pump(&state);
    start_long_dose(&mut sim);
    end(&mut sim);
    assert_eq!(
        sim.notified("jobs/finished")[0]["job"]["state"],
        "cancelled"
    );
    // Only an observed stop lifts the latch that the exit sets.
    assert_eq!(pump(&state).ping()["state"], "idle");
}

#[test]
fn the_end_of_input_stops_a_dose_and_leaves_no_latch() {
    ending_during_a_dose_stops_it_and_leaves_no_latch(Sim::close_input);
}

#[cfg(unix)]
#[test]
fn sigterm_stops_a_dose_and_leaves_no_latch() {
    ending_during_a_dose_stops_it_and_leaves_no_latch(Sim::terminate);
}
