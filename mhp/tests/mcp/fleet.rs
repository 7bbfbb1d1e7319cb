use std::fs;
use std::process::Command;

use mhp_fixtures::Speed;
use serde_json::json;

use crate::client::{BOTH, Client, Generation};
use crate::{dose, pump, pump_with};

#[test]
fn no_program_starts_without_a_person() {
    for generation in BOTH {
        let mut client = Client::start(generation, &[]);
        let witness = client.home.path().join("started");
        let add = json!({"op": "add", "target": format!("stdio:touch {}", witness.display())});
        let asked = client.ask("mhp_lab", add.clone());
        assert!(
            asked
                .message
                .ends_with(&format!("touch {}", witness.display()))
        );
        client.answer(&asked, false).refused(-32012, "declined");
        let mut alone = Client::with(generation, json!({}), &[]);
        alone
            .call("mhp_lab", add.clone())
            .refused(-32012, "elicitation");
        assert!(!witness.exists());

        // It is no device, but it does run.
        assert_eq!(client.confirmed("mhp_lab", add).0["isError"], true);
        assert!(witness.exists());
    }
}

#[test]
fn a_model_cannot_hide_text_in_a_question() {
    let mut client = Client::start(Generation::Session, &[]);
    let asked = client.ask(
        "mhp_lab",
        json!({"op": "add", "target": "stdio:a\n\u{202e}b"}),
    );
    assert!(
        asked.message.ends_with(r"a\n\u{202e}b"),
        "{}",
        asked.message
    );
}

#[test]
fn a_device_is_added_located_found_and_removed() {
    let (pump, _) = pump(Speed::default());
    let mut client = Client::start(Generation::Stateless, &[]);
    assert_eq!(client.call("mhp_find", json!({})).ok(), json!([]));
    client
        .confirmed(
            "mhp_lab",
            json!({"op": "add", "target": pump.server.url(), "id": "p"}),
        )
        .ok();
    client
        .call(
            "mhp_lab",
            json!({"op": "location", "id": "p", "location": "Bay 3"}),
        )
        .ok();
    assert_eq!(
        client.call("mhp_find", json!({"location": "bay"})).ok()[0]["id"],
        "p"
    );
    let listed = client.call("mhp_lab", json!({"op": "list"})).ok();
    assert_eq!(
        listed["devices"],
        json!([{"id": "p", "class": "pump", "location": "Bay 3"}])
    );

    client
        .confirmed("mhp_lab", json!({"op": "release", "id": "p"}))
        .ok();
    assert_eq!(
        client.call("mhp_lab", json!({"op": "status"})).ok()["open"],
        json!([])
    );
    client
        .confirmed("mhp_lab", json!({"op": "remove", "id": "p"}))
        .ok();
    assert_eq!(client.call("mhp_find", json!({})).ok(), json!([]));
}

#[test]
fn a_changed_package_waits_for_a_person_who_sees_the_change() {
    let (pump, folder) = pump_with(
        "descriptor.yaml",
        "physical: {syringe_ml: 10}",
        Speed::default(),
    );
    let mut client = Client::start(Generation::Session, &[]);
    let mut add = Command::new(env!("CARGO_BIN_EXE_mhp"));
    add.args([
        "lab",
        "add",
        &pump.server.url(),
        "--id",
        "pump",
        "--package",
    ]);
    add.arg(folder.path())
        .env("MHP_HOME", client.home.path())
        .env_remove("MHP_TOKEN");
    assert!(add.output().unwrap().status.success());

    fs::write(
        folder.path().join("descriptor.yaml"),
        "physical: {syringe_ml: 99}",
    )
    .unwrap();
    let reload = json!({"op": "reload", "id": "pump"});
    let asked = client.ask("mhp_lab", reload.clone());
    assert!(
        asked.message.contains("syringe_ml: 99"),
        "{}",
        asked.message
    );
    client.answer(&asked, false).refused(-32012, "declined");
    assert_eq!(client.call("mhp_invoke", dose(true)).0["isError"], true);

    client.confirmed("mhp_lab", reload).ok();
    client.call("mhp_invoke", dose(true)).ok();
}
