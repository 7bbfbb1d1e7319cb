use mhp_fixtures::Speed;
use mhp_fixtures::rigol::{FakeServer, Rigol, Scenario};
use serde_json::{Value, json};

use crate::client::{BOTH, Client, Generation};
use crate::{Served, await_progress, dose, lab, lab_with_one_gone, pump_with};

#[test]
fn eleven_tools_are_listed_in_few_words() {
    for generation in BOTH {
        let mut client = Client::start(generation, &[]);
        let tools = &client.request("tools/list", json!({}))["result"]["tools"];
        let names = tools
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["name"].as_str().unwrap()[4..]);
        let expected = "find describe read write invoke job estop run lab data method";
        assert_eq!(names.collect::<Vec<_>>().join(" "), expected);
        assert!(tools.to_string().len() < 8000);
        let unknown = client.request("tools/call", json!({"name": "mhp_reset"}));
        assert_eq!(unknown["error"]["code"], -32602);
    }
}

#[test]
fn a_device_is_learnt_in_three_levels_though_another_is_out_of_reach() {
    let (mut client, _pump) = lab_with_one_gone();
    let cards = client
        .call("mhp_find", json!({"query": "gone liquid"}))
        .ok();
    let state = |id: &str| {
        cards
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["id"] == id)
            .unwrap()["state"]
            .clone()
    };
    assert_eq!([state("pump"), state("gone")], ["idle", "unreachable"]);

    let summary = client.call("mhp_describe", json!({"device": "pump"})).ok();
    assert!(
        summary["instructions"]
            .as_str()
            .unwrap()
            .contains("cannot be taken back")
    );
    let select = json!({"device": "pump", "select": {"actions": ["dispense"]}});
    assert_eq!(
        client.call("mhp_describe", select).ok()["actions"][0]["examples"][0]["volume"],
        0.5
    );
    let file = client.call(
        "mhp_describe",
        json!({"device": "pump", "resource": "descriptor.yaml"}),
    );
    assert!(file.ok()["text"].as_str().unwrap().contains("syringe_ml"));
}

#[test]
fn mistakes_are_named_and_do_nothing() {
    let (mut client, _pump, syringe) = lab(Generation::Session, Speed::default());
    let before = syringe.look();
    for (key, value, code, words) in [
        ("dry_run", json!(true), -32602, "did you mean `dryRun`"),
        ("dryRun", json!("true"), -32602, "boolean"),
        ("device", json!("pumq"), -32040, "pump"),
        ("value", json!(99), -32010, "20"),
    ] {
        let mut write = json!({"device": "pump", "name": "rate", "value": 5});
        write[key] = value;
        client.call("mhp_write", write).refused(code, words);
    }
    client
        .call("mhp_lab", json!({"op": "scan"}))
        .refused(-32602, "\"reload\"");
    let dry = json!({"device": "pump", "name": "purge", "dryRun": true});
    assert_eq!(client.call("mhp_invoke", dry).ok()["needsApproval"], true);
    assert_eq!(syringe.look(), before);
}

#[test]
fn a_job_is_left_running_steered_and_cancelled() {
    let (mut client, pump, syringe) = lab(Generation::Stateless, Speed::REAL_TIME);
    let mut events = pump.device.subscribe().unwrap();
    let id = client.call("mhp_invoke", dose(false)).ok()["id"].clone();
    await_progress(&mut events);
    client
        .call(
            "mhp_write",
            json!({"device": "pump", "name": "rate", "value": 1}),
        )
        .ok();
    assert_eq!((syringe.look().running, syringe.look().rate), (true, 1.0));

    client
        .call(
            "mhp_job",
            json!({"device": "pump", "id": id, "cancel": true}),
        )
        .ok();
    while client
        .call("mhp_job", json!({"device": "pump", "id": id}))
        .ok()["state"]
        != "cancelled"
    {}
    let mut heard = || {
        client
            .call("mhp_data", json!({"op": "updates", "device": "pump"}))
            .ok()
    };
    while !heard().to_string().contains("jobs/finished") {}
    assert!(!syringe.look().running);
}

#[test]
fn the_lease_is_held_for_as_long_as_a_job_runs() {
    let (pump, _folder) = pump_with(
        "descriptor.yaml",
        "safety: {watchdog_s: 600}",
        Speed::REAL_TIME,
    );
    let mut client = Client::start(Generation::Session, &[pump.named("pump")]);
    let is_held = || pump.device.status().unwrap().lease.is_some();
    let rate = json!({"device": "pump", "name": "rate", "value": 1});
    client.call("mhp_write", rate.clone()).ok();
    assert!(!is_held());

    let job = client.call("mhp_invoke", dose(false)).ok();
    client.call("mhp_write", rate).ok();
    assert!(is_held());
    let job = json!({"device": "pump", "id": job["id"]});
    pump.device
        .query("jobs/cancel", json!({"id": job["id"]}))
        .unwrap();
    while client.call("mhp_job", job.clone()).ok()["state"] != "cancelled" {}
    assert!(!is_held());
}

#[test]
fn a_job_is_paused_and_resumed() {
    let cycler =
        Served::new(mhp_fixtures::thermocycler::Thermocycler::simulated(Speed::REAL_TIME).0);
    let mut client = Client::start(Generation::Session, &[cycler.named("pcr")]);
    client
        .call(
            "mhp_invoke",
            json!({"device": "pcr", "name": "close_lid", "wait": true}),
        )
        .ok();
    let select = json!({"device": "pcr", "select": {"actions": ["run_protocol"]}});
    let params = &client.call("mhp_describe", select).ok()["actions"][0]["examples"][0];
    let job = client
        .call(
            "mhp_invoke",
            json!({"device": "pcr", "name": "run_protocol", "params": params}),
        )
        .ok();
    for (op, paused) in [("pause", true), ("resume", false)] {
        let told = client.call(
            "mhp_job",
            json!({"device": "pcr", "id": job["id"], "op": op}),
        );
        assert_eq!(told.ok()["paused"], paused);
    }
}

#[test]
fn the_log_is_paged_and_exported() {
    let (mut client, _pump, _) = lab(Generation::Session, Speed::default());
    assert_eq!(
        client.call("mhp_data", json!({"op": "log"})).ok()["entries"],
        json!([])
    );
    client.call("mhp_invoke", dose(true)).ok();
    let first = client
        .call(
            "mhp_data",
            json!({"op": "log", "device": "pump", "limit": 1}),
        )
        .ok();
    assert_eq!(first["entries"][0]["input"]["volume"], 1);
    let rest = client
        .call("mhp_data", json!({"op": "log", "since": first["next"]}))
        .ok();
    assert_eq!(rest["entries"][0]["effect"], first["entries"][0]["seq"]);
    assert_eq!(
        client.call("mhp_data", json!({"op": "runs"})).ok()["runs"][0]["name"],
        "mcp"
    );

    let csv = client.call("mhp_data", json!({"op": "read", "path": "log.csv"}));
    assert!(
        csv.0["content"][0]["text"]
            .as_str()
            .unwrap()
            .contains("dispense")
    );
    let plot = client.call("mhp_data", json!({"op": "read", "path": "signals.svg"}));
    assert!(text_of(&mut client, &plot.0["content"][0]).contains("<svg"));
}

#[test]
fn artifacts_come_as_images_and_resources() {
    for generation in BOTH {
        let scope = Served::new(Rigol::over(FakeServer::new(Scenario::default())));
        let mut client = Client::start(generation, &[scope.named("scope")]);
        let mut invoke = |name| {
            client.call(
                "mhp_invoke",
                json!({"device": "scope", "name": name, "wait": true}),
            )
        };
        let [screenshot, waveform] = ["get_screenshot", "get_waveform"].map(&mut invoke);
        let image = &screenshot.0["content"][1];
        assert_eq!([&image["type"], &image["mimeType"]], ["image", "image/png"]);
        assert!(image["data"].as_str().unwrap().starts_with("iVBORw0KGgo"));

        assert!(waveform.0.to_string().len() < 2000);
        let whole = text_of(&mut client, &waveform.0["content"][1]);
        assert_eq!(
            waveform.ok()["result"]["artifact_ref"]["size_bytes"],
            whole.len()
        );
        let show = json!({"device": "scope", "resource": waveform.0["content"][1]["uri"]});
        assert_eq!(
            client.call("mhp_describe", show).0["content"][0]["resource"]["text"],
            whole
        );
    }
}

#[test]
fn a_long_result_becomes_a_resource() {
    let mut client = Client::start(Generation::Session, &[]);
    let script = r#"let text = ""; text.pad(60000, 'x'); print(text); text"#;
    let told = client.call("mhp_run", json!({"script": script}));
    assert!(told.0.to_string().len() < 4000);
    let whole: Value = serde_json::from_str(&text_of(&mut client, &told.0["content"][1])).unwrap();
    assert_eq!(whole["result"], "x".repeat(60000));
}

fn text_of(client: &mut Client, link: &Value) -> String {
    assert_eq!(link["type"], "resource_link", "{link}");
    let read = client.request("resources/read", json!({"uri": link["uri"]}));
    read["result"]["contents"][0]["text"]
        .as_str()
        .unwrap()
        .to_owned()
}
