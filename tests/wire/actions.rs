//! Short actions, which run on the thread that read them.

use std::time::Duration;

use mhp::{Action, Device, Fault, Job};
use serde_json::{Value, json};

use crate::rig::{Client, Motor, start, with};

/// Starts a short action that stays inside the instrument, and gives its command id.
fn hold_a_kick(client: &mut Client, motor: &Motor) -> Value {
    motor.with(|facts| (facts.is_held, facts.is_waiting) = (true, false));
    let command = client.open();
    let kick = json!({"name": "kick", "approved": true});
    let reply = client.ok("actions/invoke", with(kick, "commandId", command.clone()));
    assert_eq!(reply["job"]["state"], "running");
    assert!(reply["nextCommandId"].is_string());
    motor.wait_for(|facts| facts.is_waiting);
    command
}

#[test]
fn a_short_action_that_lasts_is_answered_once_as_running_and_holds_up_nothing() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    for _ in 0..20 {
        let command = hold_a_kick(&mut client, &motor);
        client.ok("settings/write", json!({"name": "label", "value": "a"}));
        assert_eq!(client.outcome(&command), "running");
        motor.with(|facts| facts.is_held = false);
        assert_eq!(client.event("jobs/finished")["job"]["state"], "done");
        assert_eq!(client.outcome(&command), "finished");
    }
    assert_eq!(motor.with(|facts| facts.writes.len()), 20);
    assert!(client.finish().iter().all(|frame| frame["id"].is_null()));
}

#[test]
fn a_stop_right_behind_a_stuck_action_is_made_and_both_are_answered() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    motor.with(|facts| facts.is_held = true);
    let kick = client.send("actions/invoke", json!({"name": "kick", "approved": true}));
    motor.wait_for(|facts| facts.is_waiting);
    assert_eq!(client.ok("safety/estop", json!({}))["acknowledged"], true);
    assert!(client.reply(kick)["result"]["job"].is_object());
    motor.with(|facts| facts.is_held = false);
    motor.wait_for(|facts| facts.writes == [1.0] && facts.speed == 0.0);
}

#[test]
fn the_output_ends_with_the_session_though_an_action_goes_on() {
    let (device, motor) = start();
    let mut client = Client::of(&device);
    hold_a_kick(&mut client, &motor);
    client.finish();
    assert!(motor.with(|facts| facts.writes.is_empty()));
    motor.with(|facts| facts.is_held = false);
}

#[test]
fn a_short_action_that_lasts_is_paused_resumed_and_cancelled() {
    #[derive(Device, Default)]
    #[device(class = "timer")]
    struct Timer {
        #[action(run = |_, _, job| until_cancelled(job), pausable, cancellable)]
        wait: Action,
    }
    fn until_cancelled(job: &Job) -> Result<(), Fault> {
        _ = job.sleep(Duration::from_secs(3600));
        Ok(())
    }
    let device = Device::builder(Timer::default()).simulated().start();
    let mut client = Client::of(&device.unwrap());
    let job = client.ok("actions/invoke", json!({"name": "wait"}));
    let id = json!({"id": job["job"]["id"]});
    assert_eq!(client.ok("jobs/pause", id.clone())["job"]["paused"], true);
    assert_eq!(client.ok("jobs/resume", id.clone())["job"]["paused"], false);
    client.ok("jobs/cancel", id);
    let job = client.event("jobs/finished")["job"].take();
    assert_eq!(job["state"], "cancelled", "{job}");
}
