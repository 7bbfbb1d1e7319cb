use mhp_fixtures::Speed;
use serde_json::json;

use crate::client::{BOTH, Client, Generation};
use crate::{await_progress, dose, lab, pump_with};

const DOSE_AND_PURGE: &str = r#"
    let pump = lab["pump"];
    pump.invoke("dispense", #{volume: lab.param("ml", 1.0)});
    pump.invoke("purge");
    pump.invoke("purge");
    pump.read("doses")
"#;

#[test]
fn a_plan_asks_nobody_and_shows_each_verdict() {
    let (mut client, _pump, syringe) = lab(Generation::Session, Speed::default());
    let plan = |ml: u8| json!({"script": DOSE_AND_PURGE, "params": {"ml": ml}, "plan": true});
    assert_eq!(
        client.call("mhp_run", plan(2)).ok()["steps"][1]["needsApproval"],
        true
    );
    assert_eq!(
        client.call("mhp_run", plan(99)).json()["steps"][0]["error"]["code"],
        -32010
    );
    assert_eq!((syringe.look().doses, syringe.look().purges), (0, 0));
}

#[test]
fn a_script_that_asks_twice_still_runs_once() {
    for generation in BOTH {
        let (mut client, _pump, syringe) = lab(generation, Speed::default());
        let first = client.ask("mhp_run", json!({"script": DOSE_AND_PURGE}));
        let second = client.agree_and_hear_more(&first);
        assert_eq!(client.answer(&second, true).ok()["result"], 1);
        assert_eq!((syringe.look().doses, syringe.look().purges), (1, 2));
    }
}

#[test]
fn a_script_in_the_background_cannot_be_confirmed() {
    let (mut client, _pump, syringe) = lab(Generation::Session, Speed::default());
    let started = client
        .call(
            "mhp_run",
            json!({"script": DOSE_AND_PURGE, "background": true}),
        )
        .ok();
    let read = json!({"op": "read", "run": started["run"]});
    let mut reports = std::iter::repeat_with(|| client.call("mhp_data", read.clone()).ok());
    let report = reports.find(|it| it["state"] != "running").unwrap();
    assert_eq!(report["failure"]["cause"], "unapproved");
    assert_eq!((syringe.look().doses, syringe.look().purges), (1, 0));
}

#[test]
fn a_packages_script_is_a_recipe() {
    let (pump, _folder) = pump_with("scripts/a.rhai", r#"lab.param("x") + 1"#, Speed::default());
    let mut client = Client::start(Generation::Session, &[pump.named("pump")]);

    let listed = client
        .call("mhp_lab", json!({"op": "recipes", "id": "pump"}))
        .ok();
    let run = json!({"recipe": listed["recipes"][0], "params": {"x": 41}});
    assert_eq!(client.call("mhp_run", run).ok()["result"], 42);
    let python = client
        .call("mhp_run", json!({"script": "import os\nos.getcwd()"}))
        .json();
    assert!(
        python["failure"]["message"]
            .as_str()
            .unwrap()
            .contains("Rhai")
    );
}

#[test]
fn a_script_can_follow_a_job_that_was_seen_to_end() {
    let (mut client, _pump, _) = lab(Generation::Session, Speed::default());
    for _ in 0..10 {
        let job =
            json!({"device": "pump", "id": client.call("mhp_invoke", dose(false)).ok()["id"]});
        while client.call("mhp_job", job.clone()).ok()["state"] != "done" {}
        client
            .call(
                "mhp_run",
                json!({"script": r#"lab["pump"].write("rate", 20)"#}),
            )
            .ok();
    }
}

#[test]
fn the_end_of_input_ends_scripts_and_closes_the_log() {
    let (mut client, pump, _) = lab(Generation::Session, Speed::REAL_TIME);
    let mut events = pump.device.subscribe().unwrap();
    client
        .call(
            "mhp_write",
            json!({"device": "pump", "name": "rate", "value": 1}),
        )
        .ok();
    let script = r#"lab["pump"].invoke("dispense", #{volume: 9})"#;
    client
        .call("mhp_run", json!({"script": script, "background": true}))
        .ok();
    await_progress(&mut events);
    assert!(client.hang_up().success());

    let runs = mhp::lab::log::Runs::new(client.home.path());
    let ended: Vec<_> = runs
        .newest_first()
        .unwrap()
        .map(|it| it.unwrap().has_ended())
        .collect();
    assert_eq!(ended, [true; 2]);
}

#[test]
fn a_script_ends_with_the_input_and_not_when_the_server_gives_up_on_it() {
    let (mut client, pump, _) = lab(Generation::Session, Speed::REAL_TIME);
    let mut events = pump.device.subscribe().unwrap();
    let script = r#"lab["pump"].invoke("dispense", #{volume: 10})"#;
    let call = client.begin("mhp_run", json!({"script": script}));
    crate::await_progress(&mut events);
    client.hang_up();
    let failure = &client.finish(call).json()["failure"];
    assert!(failure.to_string().contains("client has gone"), "{failure}");
}
