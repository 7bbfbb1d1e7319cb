use std::fs;
use std::time::Duration;

use anyhow::Result;
use mhp::lab::log::{Fact, Log, Runs};
use mhp::{Outcome, PersonsWord, Remote, RunError};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::pump::Pump;
use serde_json::json;

use crate::home::{Home, log_of, start_long_dose, story, until};
use crate::plans::save_method;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/lab");

fn outcomes(log: &Log) -> Vec<Option<Outcome>> {
    log.effects()
        .map(|(_, ending)| ending.map(|it| it.outcome))
        .collect()
}

#[test]
fn effects_refusals_confirmations_and_stops_are_logged_in_order() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let run = lab.run("rinse");
    let pump = run.device("pump")?;
    let purge = || pump.control().unwrap().invoke_named("purge", json!({}));

    pump.control()?.write_named("rate", 2.5).run()?;
    assert!(pump.control()?.write_named("rate", 99).run().is_err());
    assert!(purge().approve(|_| false).is_err());
    purge().approve(|_| true)?.run()?;
    run.estop("pump", "done")?;
    let id = run.run_id().unwrap().to_owned();
    drop((pump, run));

    until(|| lab.runs().read(&id).unwrap().has_ended());
    let log = lab.runs().read(&id)?;
    let expected = [
        "begin rinse",
        "pump write rate 2.5",
        "#1 done: 2.5",
        "pump write rate 99",
        "#3 refused: ",
        "a person declined pump invoke purge",
        "a person confirmed pump invoke purge",
        "pump invoke purge {}, confirmed",
        "#7 done",
        "pump estop (done): stopped",
        "end",
    ];
    let story = story(&log);
    assert_eq!(story.len(), expected.len(), "{story:#?}");
    assert!(
        story
            .iter()
            .zip(expected)
            .all(|(told, start)| told.starts_with(start)),
        "{story:#?}"
    );
    assert!(log.flaws.is_empty());
    Ok(())
}

#[test]
fn a_result_is_traced_to_its_method_and_parameters() -> Result<()> {
    let home = Home::new();
    home.add_package("gc", Gc::PACKAGE);
    let lab = home.open();
    let gc = lab.device("gc")?;
    save_method(&gc, 1.0)?;
    save_method(&gc, 1.5)?;

    let request = gc.control()?.invoke_named("run_method", json!({}));
    let (_, result) = request.method("solvents/fast").project("audit").run()?;

    let log = log_of(&lab);
    let operations: Vec<_> = log
        .effects()
        .map(|(request, _)| &request.operation)
        .collect();
    assert_eq!(operations, ["save", "save", "invoke"]);
    let (request, ending) = log.effects().last().unwrap();
    assert_eq!(request.input["injection_volume_ul"], 1.5);
    assert_eq!(request.project.as_deref(), Some("audit"));
    assert_eq!(
        ending.unwrap().method.as_ref().unwrap().to_string(),
        "solvents/fast v2"
    );
    assert_eq!(ending.unwrap().result, result);
    Ok(())
}

#[test]
fn a_log_that_cannot_be_written_refuses_effects_and_never_a_stop() -> Result<()> {
    let home = Home::new();
    let (builder, syringe) = Pump::simulated(Speed::default());
    let lab = home.builder().device("pump", &builder.start()?).open()?;
    fs::write(home.path("home/runs"), "in the way")?;
    let pump = lab.device("pump")?;

    let dose = pump
        .control()?
        .invoke_named("dispense", json!({"volume": 1}))
        .run();

    assert!(
        matches!(&dose, Err(RunError::Refused { error, .. }) if error.to_string().contains("run log"))
    );
    assert_eq!(syringe.look().doses, 0);
    assert!(lab.estop("pump", "test")?.report.stopped);
    Ok(())
}

#[test]
fn a_detached_job_is_sampled_and_gets_its_outcome() -> Result<()> {
    let home = Home::new();
    let (builder, _) = Pump::simulated(Speed::new(1.0).unwrap());
    let device = builder.start()?;
    let lab = home.builder().device("pump", &device).open()?;

    let job = start_long_dose(&lab.device("pump")?);
    let samples = || {
        let is_sample = |fact: &Fact| matches!(fact, Fact::Signals { values, .. } if values.contains_key("delivered"));
        log_of(&lab)
            .entries
            .iter()
            .filter(|it| is_sample(&it.fact))
            .count()
    };
    until(|| samples() >= 2);
    assert_eq!(outcomes(&log_of(&lab)), [None]);
    device.query("jobs/cancel", json!({"id": job}))?;

    until(|| outcomes(&log_of(&lab)) == [Some(Outcome::Cancelled)]);
    Ok(())
}

#[test]
fn a_job_that_outlives_its_lab_is_logged_as_unknown() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump --speed 1");
    start_long_dose(&home.open().device("pump")?);

    let runs = Runs::new(home.path("home"));
    until(|| runs.read("last").unwrap().has_ended());
    assert_eq!(outcomes(&runs.read("last")?), [Some(Outcome::Unknown)]);
    Ok(())
}

#[test]
fn an_unknown_outcome_fences_every_run_until_a_person_vouches() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let first = lab.run("first");
    let pump = first.device("pump")?;
    pump.query("sim/fault", json!({"on": "dispense", "mode": "raise"}))?;
    assert!(
        pump.control()?
            .invoke_named("dispense", json!({"volume": 1}))
            .run()
            .is_err()
    );
    assert_eq!(outcomes(&log_of(&first)), [Some(Outcome::Unknown)]);

    let pump = lab.device("pump")?;
    assert!(pump.control().is_err());
    let Err(RunError::Fenced(fenced)) = pump.collect().unwrap().wait() else {
        panic!("the outcome is known");
    };
    fenced
        .recover_without_outcome(PersonsWord::given())
        .unwrap();

    pump.control()?;
    assert_eq!(story(&log_of(&lab))[1], "a person confirmed pump recover");
    Ok(())
}

#[test]
fn a_lost_reply_is_logged_as_unknown_and_then_as_reconciled() -> Result<()> {
    let home = Home::new();
    let target = Remote::new(home.target("pump", "", "pump")).timeout(Duration::from_secs(2));
    let lab = home.builder().target("pump", target).open()?;
    let pump = lab.device("pump")?;
    pump.query(
        "sim/fault",
        json!({"on": "rate", "mode": "hang", "hang_s": 3}),
    )?;

    let Err(RunError::Fenced(fenced)) = pump.control()?.write_named("rate", 2).run() else {
        panic!("the reply was not lost");
    };
    assert_eq!(outcomes(&log_of(&lab)), [Some(Outcome::Unknown)]);
    drop(fenced.reconcile());

    until(|| outcomes(&log_of(&lab)) == [Some(Outcome::Done)]);
    Ok(())
}

#[test]
fn runs_that_write_at_once_all_verify() -> Result<()> {
    let home = Home::new();
    let labs: Vec<_> = (0..3).map(|_| home.open()).collect();
    std::thread::scope(|scope| {
        for lab in labs.iter().chain(&labs) {
            scope.spawn(|| (0..50).for_each(|_| lab.note("line\nbreak")));
        }
    });

    let runs = labs[0].runs();
    let logs = runs.newest_first()?.collect::<Result<Vec<_>, _>>()?;
    let found: Vec<_> = logs
        .iter()
        .map(|log| (log.entries.len(), log.flaws.len()))
        .collect();
    assert_eq!(found, [(101, 0); 3]);
    Ok(())
}

/// The stored run, after `edit` has been at its lines.
fn edited(edit: impl FnOnce(&mut Vec<String>)) -> Result<Log, mhp::Error> {
    let id = Runs::new(STORED).ids()?.remove(0);
    let text = fs::read_to_string(format!("{STORED}/runs/{id}.jsonl")).unwrap();
    let mut lines = text.split_inclusive('\n').map(str::to_owned).collect();
    edit(&mut lines);
    let home = Home::new();
    fs::create_dir(home.path("runs")).unwrap();
    fs::write(home.path(&format!("runs/{id}.jsonl")), lines.concat()).unwrap();
    Runs::new(home.path("")).read("last")
}

#[test]
fn the_stored_run_still_reads() -> Result<()> {
    let log = edited(|_| {})?;

    assert!(log.flaws.is_empty() && log.has_ended() && !log.is_torn);
    assert_eq!(
        outcomes(&log),
        [
            Outcome::Done,
            Outcome::Refused,
            Outcome::Done,
            Outcome::Done
        ]
        .map(Some)
    );
    let newer = edited(|lines| lines[0] = lines[0].replace("\"format\":1", "\"format\":2"));
    assert!(newer.unwrap_err().to_string().ends_with("update mhp"));
    Ok(())
}

#[test]
fn a_changed_removed_moved_or_added_line_is_found() -> Result<()> {
    let first_flaw = |edit: fn(&mut Vec<String>)| edited(edit).unwrap().flaws.remove(0);

    assert_eq!(
        first_flaw(|lines| lines[1] = lines[1].replace("rate", "rote")),
        "line 2 was changed"
    );
    assert!(first_flaw(|lines| drop(lines.remove(0))).starts_with("line 1 does not follow"));
    assert!(first_flaw(|lines| drop(lines.remove(3))).starts_with("line 4 does not follow"));
    assert!(first_flaw(|lines| lines.swap(1, 2)).starts_with("line 2 does not follow"));
    assert_eq!(
        first_flaw(|lines| lines.insert(2, "{}\n".into())),
        "line 3 is no entry"
    );
    assert!(!edited(|lines| drop(lines.pop()))?.has_ended());
    Ok(())
}

#[test]
fn a_torn_last_line_loses_nothing_else() -> Result<()> {
    let whole = edited(|_| {})?;

    let torn = edited(|lines| lines.last_mut().unwrap().truncate(20))?;

    assert!(torn.is_torn && torn.flaws.is_empty());
    assert_eq!(torn.entries, whole.entries[..whole.entries.len() - 1]);
    Ok(())
}

#[test]
fn exported_text_is_never_a_formula() -> Result<()> {
    let home = Home::new();
    let lab = home.open();
    for text in ["=1+1", " @SUM(A1)", "-2", "\tx", "say \"a,b\""] {
        lab.note(text);
    }

    let mut csv = Vec::new();
    log_of(&lab).write_csv(&mut csv)?;

    let csv = String::from_utf8(csv)?;
    let details: Vec<_> = csv
        .lines()
        .skip(2)
        .map(|row| row.splitn(15, ',').last().unwrap())
        .collect();
    assert_eq!(
        details,
        [
            "\"'=1+1\"",
            "\"' @SUM(A1)\"",
            "\"'-2\"",
            "\"'\tx\"",
            "\"say \"\"a,b\"\"\""
        ]
    );
    Ok(())
}

#[test]
fn a_plot_has_a_panel_for_each_signal() -> Result<()> {
    let log = edited(|lines| lines[0] = lines[0].replace("\"rinse\"", "\"<a&b>\""))?;

    let svg = log.plot(&["delivered", "running"])?;

    assert_eq!(svg.matches("<polyline").count(), 2);
    assert!(svg.contains(">pump-01: delivered<") && svg.contains("&lt;a&amp;b&gt;"));
    assert!(
        log.plot(&["deliverd"])
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `delivered`?")
    );
    Ok(())
}
