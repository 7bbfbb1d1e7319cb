//! Saved methods on the chromatograph, from the request to the files.

use std::fs;
use std::path::Path;

use anyhow::Result;
use mhp::methods::{Card, Draft, Found, MethodRef};
use mhp::{Device, ErrorKind, Event};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::PATIENCE;
use crate::chromatography::injection;
use crate::sim::{Sim, text};

fn gc(folder: &TempDir) -> Result<Device<Gc>> {
    let (builder, _) = Gc::simulated(Speed::default());
    Ok(builder.package(Gc::PACKAGE.unpack(folder)?).start()?)
}

fn save(device: &Device<Gc>) -> Result<Card> {
    let draft = Draft::new("solvents/mix", injection()).compounds(["Ethanol"]);
    Ok(device.methods().save(Gc::RUN_METHOD, draft)?)
}

fn runs(package: &Path) -> Result<Vec<Value>> {
    let lines = fs::read_to_string(package.join("methods/solvents/mix.runs.jsonl"))?;
    Ok(lines
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?)
}

#[test]
fn a_saved_method_is_announced_found_and_read_back_typed() -> Result<()> {
    let folder = TempDir::new()?;
    let device = gc(&folder)?;
    let (methods, mut events) = (device.methods(), device.subscribe()?);
    let find = || methods.find(Gc::RUN_METHOD, "ethanol", Some("solvents"));
    assert!(matches!(find()?, Found::None { .. }));

    let card = save(&device)?;
    assert!(matches!(find()?, Found::One { method, .. } if *method == card));
    assert_eq!(methods.params(Gc::RUN_METHOD, &card)?, injection());
    let event = events.next_within(PATIENCE);
    assert!(matches!(event, Some(Event::MethodSaved { method, .. }) if method == json!(card)));

    methods.retire(&card)?;
    let event = events.next_within(PATIENCE);
    assert!(matches!(event, Some(Event::MethodRetired { .. })));
    assert!(matches!(find()?, Found::None { .. }));
    Ok(())
}

#[test]
fn every_snapshot_of_a_run_names_its_method_and_overrides() -> Result<()> {
    let folder = TempDir::new()?;
    let device = gc(&folder)?;
    let card = save(&device)?;
    let mut events = device.subscribe()?;
    let slower = MethodRef::from(&card).with("carrier_flow_ml_min", 0.8);
    let job = device
        .control()?
        .invoke_method(Gc::RUN_METHOD, slower)
        .issue()?;
    let mut snapshots = vec![job.job()?];
    assert_eq!(job.wait()?.1.carrier_flow_ml_min, 0.8);

    let mut is_over = false;
    while !is_over {
        let event = events.next_within(PATIENCE).unwrap();
        is_over = matches!(event, Event::JobFinished { .. });
        if let Event::JobStarted { job }
        | Event::JobProgress { job, .. }
        | Event::JobFinished { job } = event
        {
            snapshots.push(job);
        }
    }
    snapshots.extend(device.jobs()?);
    assert!(snapshots.len() >= 4);
    let overrides = json!({"carrier_flow_ml_min": 0.8});
    let provenance = json!({
        "project": "solvents", "name": "mix", "version": 1, "hash": card.hash, "overrides": overrides,
    });
    for snapshot in &snapshots {
        assert_eq!(json!(snapshot.method), provenance);
    }

    let [run] = &runs(folder.path())?[..] else {
        panic!("one run is one line");
    };
    assert_eq!(run["job"], *snapshots[0].id);
    assert_eq!(
        (&run["state"], &run["overrides"]),
        (&json!("done"), &overrides)
    );
    assert!(run["result_digest"].is_string());
    assert_eq!(device.methods().params(Gc::RUN_METHOD, &card)?, injection());
    Ok(())
}

#[test]
fn a_method_is_held_to_limits_that_tightened_after_it_was_saved() -> Result<()> {
    let folder = TempDir::new()?;
    let card = save(&gc(&folder)?)?;
    let tighter = "actions: [{name: run_method, limits: {injection_volume_ul: [0.1, 0.5]}}]";
    fs::write(folder.path().join("descriptor.yaml"), tighter)?;

    let device = gc(&folder)?;
    let run = |method| Ok::<_, mhp::Error>(device.control()?.invoke_method(Gc::RUN_METHOD, method));
    let refusal = run(MethodRef::from(&card))?
        .run()
        .unwrap_err()
        .error()
        .kind();
    assert_eq!(refusal, ErrorKind::LimitViolation);
    assert_eq!(device.read(Gc::INJECTIONS_TODAY)?, 0);

    let smaller = MethodRef::from(&card).with("injection_volume_ul", 0.5);
    assert_eq!(run(smaller)?.run()?.1.injection_volume_ul, 0.5);
    Ok(())
}

fn draft() -> Value {
    json!({"method": {
        "name": "solvents/mix", "action": "run_method", "compounds": ["ethanol"], "params": injection(),
    }})
}

#[test]
fn a_run_without_a_method_is_told_to_find_or_save_one() {
    let mut sim = Sim::start(&["gc"]);
    let bare = json!({"name": "run_method", "project": "solvents", "compound": "ethanol"});
    let error = &sim.request("actions/invoke", bare.clone())["error"];
    assert_eq!(
        (&error["code"], &error["data"]["choice"]),
        (&json!(-32015), &json!("none"))
    );

    let mut explicit = bare.clone();
    explicit["params"] = json!(injection());
    explicit["commandId"] = sim.call("commands/open", json!({}))["commandId"].take();
    let started = sim.call("actions/invoke", explicit.clone());
    let resent = sim.call("actions/invoke", explicit);
    assert_eq!(resent["methodHint"], started["methodHint"]);
    assert!(started["methodHint"].as_str().unwrap().contains("save"));
    assert_eq!(sim.finished_job(&started["job"]["id"])["state"], "done");

    sim.call("methods/save", draft());
    let error = &sim.request("actions/invoke", bare)["error"];
    assert_eq!(error["data"]["method"]["name"], "mix");
    sim.close_input();
    assert_eq!(sim.notified("methods/saved")[0]["method"]["version"], 1);
    let pushed = sim.notified("signals/update");
    assert!(pushed.iter().any(|it| it["value"]["peaks"].is_array()));
}

#[test]
fn methods_and_their_runs_are_kept_under_the_state_folder() -> Result<()> {
    let state = TempDir::new()?;
    let start = || Sim::start(&["gc", "--speed", "1", "--state", text(state.path())]);
    start().call("methods/save", draft());

    let mut sim = start();
    let request = json!({"name": "run_method", "method": "solvents/mix"});
    let job = &sim.call("actions/invoke", request)["job"];
    assert_eq!(job["method"]["version"], 1);
    sim.close_input();
    let run = &runs(&state.path().join("package"))?[0];
    assert_eq!(
        (&run["job"], &run["state"]),
        (&job["id"], &json!("cancelled"))
    );
    Ok(())
}

#[test]
fn a_typed_caller_gets_the_hint_and_overrides_with_its_own_type() -> Result<()> {
    let folder = TempDir::new()?;
    let target = format!("stdio:'{}' gc", env!("CARGO_BIN_EXE_mhp-sim"));
    for device in [gc(&folder)?, Device::connect(&target)?] {
        let run = device.control()?.invoke(Gc::RUN_METHOD, injection());
        let job = run.project("solvents").compound("ethanol").issue()?;
        assert!(job.method_hint().unwrap().contains("save"));
        let (gc, _) = job.wait()?;

        let card = save(&device)?;
        let mut slower = device.methods().params(Gc::RUN_METHOD, &card)?;
        slower.carrier_flow_ml_min = Some(0.8);
        let job = gc.invoke(Gc::RUN_METHOD, slower).method(&card).issue()?;
        let overrides = job.job()?.method.unwrap().overrides.unwrap();
        assert_eq!(overrides["carrier_flow_ml_min"], 0.8);
        assert_eq!(job.wait()?.1.carrier_flow_ml_min, 0.8);
    }
    Ok(())
}
