use mhp::DeviceState;
use mhp_fixtures::Speed;
use serde_json::json;

use crate::client::{BOTH, Client, Generation};
use crate::{await_progress, dose, lab, lab_with_one_gone, pump, purge, reset};

#[test]
fn a_stop_passes_a_running_script_and_reaches_a_device_never_opened() {
    for generation in BOTH {
        let [(busy, syringe), (untouched, _)] = [(); 2].map(|()| pump(Speed::REAL_TIME));
        let mut client = Client::start(generation, &[busy.named("pump"), untouched.named("other")]);
        let mut events = busy.device.subscribe().unwrap();
        let script = r#"loop { try { lab["pump"].invoke("dispense", #{volume: 9}) } catch {} }"#;
        let call = client.begin("mhp_run", json!({"script": script}));
        await_progress(&mut events);

        let stops = client.call("mhp_estop", json!({"device": "*"})).ok();
        assert_eq!(
            [&stops["stopped"], &stops["devices"]["other"]["stopped"]],
            [true; 2]
        );
        assert_eq!(untouched.device.status().unwrap().state, DeviceState::Estop);
        assert_eq!(client.finish(call).json()["failure"]["cause"], "stopped");
        assert_eq!((syringe.look().running, syringe.look().doses), (false, 1));
    }
}

#[test]
fn a_stop_has_a_place_when_no_other_call_has() {
    let (mut client, pump, syringe) = lab(Generation::Session, Speed::REAL_TIME);
    let mut events = pump.device.subscribe().unwrap();
    let waiting = client.begin("mhp_invoke", dose(true));
    await_progress(&mut events);
    for _ in 1..64 {
        client.begin("mhp_run", json!({"script": "sleep(500)"}));
    }
    client
        .call("mhp_read", json!({"device": "pump"}))
        .refused(-32021, "64 calls");

    let stop = json!({"device": "pump", "reason": 7, "approved": true});
    assert_eq!(client.call("mhp_estop", stop).ok()["stopped"], true);
    assert_eq!(
        client.finish(waiting).json()["mhpError"]["data"]["job"]["state"],
        "cancelled"
    );
    assert!(!syringe.look().running);
}

#[test]
fn a_stop_withdraws_an_open_question() {
    for generation in BOTH {
        let (mut client, _pump, syringe) = lab(generation, Speed::default());
        let asked = client.ask("mhp_invoke", purge());
        client.call("mhp_estop", json!({"device": "pump"})).ok();
        if generation == Generation::Session {
            client.frame(|it| it["method"] == "notifications/cancelled");
        }
        client.confirmed("mhp_lab", reset()).ok();
        client.answer(&asked, true).refused(-32012, "a stop came");
        assert_eq!(syringe.look().purges, 0);
    }
}

#[test]
fn only_a_person_lifts_a_stop() {
    let (mut client, _pump, _) = lab(Generation::Session, Speed::default());
    client.call("mhp_estop", json!({"device": "pump"})).ok();
    let asked = client.ask("mhp_lab", reset());
    client.answer(&asked, false).refused(-32012, "declined");
    client.call("mhp_invoke", dose(true)).refused(-32022, "");
    assert_eq!(client.confirmed("mhp_lab", reset()).ok()["state"], "idle");
    client.call("mhp_invoke", dose(true)).ok();
}

#[test]
fn a_stop_that_failed_is_an_error_and_delays_no_other() {
    let (mut client, _pump) = lab_with_one_gone();
    client
        .call("mhp_estop", json!({"device": "pmup"}))
        .refused(-32040, "NOTHING WAS STOPPED");

    let told = client.call("mhp_estop", json!({"device": "*"}));
    let stops = told.json();
    assert_eq!(
        [&told.0["isError"], &stops["devices"]["pump"]["stopped"]],
        [true; 2]
    );
    assert_eq!(
        [&stops["stopped"], &stops["devices"]["gone"]["stopped"]],
        [false; 2]
    );
}

#[test]
fn a_lab_without_devices_is_not_called_stopped() {
    let mut client = Client::start(Generation::Session, &[]);
    let told = client.call("mhp_estop", json!({"device": "*"}));
    told.refused(mhp::ErrorKind::UnknownName.code(), "NOTHING WAS STOPPED");
}
