use mhp::DeviceState;
use mhp_fixtures::Speed;
use serde_json::json;

use crate::client::{BOTH, Client, Generation};
use crate::{lab, pump, pump_with, purge, reset};

#[test]
fn a_persons_yes_covers_one_request() {
    for generation in BOTH {
        let (mut client, _pump, syringe) = lab(generation, Speed::default());
        let asked = client.ask("mhp_invoke", purge());
        assert!(
            asked.message.contains("run purge on pump"),
            "{}",
            asked.message
        );
        assert!(asked.message.contains("waste bottle"), "{}", asked.message);
        assert_eq!(syringe.look().purges, 0);
        assert_eq!(client.answer(&asked, true).ok()["state"], "done");

        let asked = client.ask("mhp_invoke", purge());
        client.answer(&asked, false).refused(-32012, "declined");
        assert_eq!(syringe.look().purges, 1);
    }
}

#[test]
fn only_a_true_confirm_is_a_yes() {
    for generation in BOTH {
        let (mut client, _pump, syringe) = lab(generation, Speed::default());
        for answer in [
            json!({"action": "accept"}),
            json!({"action": "accept", "content": {"confirm": "true"}}),
            json!({"action": "decline", "content": {"confirm": true}}),
            json!({"action": "cancel"}),
        ] {
            let asked = client.ask("mhp_invoke", purge());
            let call = client.respond(&asked, answer);
            client.finish(call).refused(-32012, "Not done");
        }
        assert_eq!(syringe.look().purges, 0);
    }
}

#[test]
fn the_person_sees_a_methods_parameters_and_not_only_its_name() {
    let rules = "actions:\n  - {name: dispense, approval: confirm, methods: true}\n";
    let (pump, _folder) = pump_with("descriptor.yaml", rules, Speed::default());
    let mut client = Client::start(Generation::Session, &[pump.named("pump")]);

    let method =
        json!({"name": "m", "action": "dispense", "params": {"volume": 0.25}, "compounds": ["x"]});
    client
        .call(
            "mhp_method",
            json!({"op": "save", "device": "pump", "method": method}),
        )
        .ok();
    let asked = client.ask(
        "mhp_method",
        json!({"op": "run", "device": "pump", "name": "m"}),
    );
    assert!(
        asked.message.contains(r#"{"volume":0.25}"#),
        "{}",
        asked.message
    );
    assert_eq!(
        client.answer(&asked, true).ok()["job"]["result"]["volume"],
        0.25
    );
}

#[test]
fn without_a_form_to_show_it_is_refused() {
    for generation in BOTH {
        for capabilities in [json!({}), json!({"elicitation": {"url": {}}})] {
            let (pump, syringe) = pump(Speed::default());
            let mut client = Client::with(generation, capabilities, &[pump.named("pump")]);
            client
                .call("mhp_invoke", purge())
                .refused(-32012, "elicitation");
            assert_eq!(syringe.look().purges, 0);

            pump.device.estop("by hand").unwrap();
            client
                .call("mhp_lab", reset())
                .refused(-32012, "elicitation");
            assert_eq!(pump.device.status().unwrap().state, DeviceState::Estop);
        }
    }
}

#[test]
fn no_argument_approves() {
    let (mut client, _pump, syringe) = lab(Generation::Stateless, Speed::default());
    for key in ["approved", "confirm", "requestState", "inputResponses"] {
        let mut arguments = purge();
        arguments[key] = true.into();
        client.call("mhp_invoke", arguments).refused(-32602, key);
    }
    assert_eq!(syringe.look().purges, 0);
}

#[test]
fn a_state_is_good_once_and_for_its_own_call() {
    let (mut client, _pump, syringe) = lab(Generation::Stateless, Speed::default());
    let mut asked = client.ask("mhp_invoke", purge());
    let state = asked.params.as_object_mut().unwrap().remove("requestState");
    client.answer(&asked, true).refused(-32012, "spent");
    asked.params["requestState"] = "0".repeat(64).into();
    client.answer(&asked, true).refused(-32012, "spent");
    asked.params["requestState"] = state.unwrap();
    client.answer(&asked, true).ok();
    client.answer(&asked, true).refused(-32012, "spent");

    let mut asked = client.ask("mhp_invoke", purge());
    asked.params["arguments"]["project"] = "another".into();
    client.answer(&asked, true).refused(-32012, "another call");
    asked.params["arguments"] = purge();
    client.answer(&asked, true).refused(-32012, "spent");
    assert_eq!(syringe.look().purges, 1);
}

#[test]
fn a_call_made_afresh_withdraws_its_old_question() {
    let (mut client, _pump, syringe) = lab(Generation::Stateless, Speed::default());
    let [old, new] = [(); 2].map(|()| client.ask("mhp_invoke", purge()));
    client.answer(&old, true).refused(-32012, "spent");
    client.answer(&new, true).ok();
    assert_eq!(syringe.look().purges, 1);
}

#[test]
fn a_request_that_could_not_run_is_told_why_and_nobody_is_asked() {
    let (mut client, _pump, syringe) = lab(Generation::Session, Speed::default());
    let mut request = purge();
    request["params"] = json!({"volume": 1});
    let error = &client.call("mhp_invoke", request).json()["mhpError"];
    assert!(error["message"].to_string().contains("volume"), "{error}");
    assert_eq!(syringe.look().purges, 0);
}
