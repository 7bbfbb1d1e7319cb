use std::sync::mpsc::channel;

use mhp::ErrorKind;
use mhp::lab::log::Fact;
use mhp::lab::script::Cause;
use mhp_fixtures::Speed;
use serde_json::json;

use crate::{failure, pump, result, script};

#[test]
fn a_script_reads_writes_and_invokes_as_one_logged_run() {
    let (bench, probe) = pump(Speed::default());
    let source = r#"
        fn dose(volume) { lab["pump"].invoke("dispense", #{volume: volume}).volume }
        print(pump.write("rate", lab.param("rate")));
        [dose(0.5) + dose(0.25), pump.read("doses"), pump.status().state, lab.ids(), pump.id]
    "#;
    let report = bench.run(&script(source).params([("rate".into(), json!(7.5))]));
    assert_eq!((&*report.output, probe.look().rate), ("7.5\n", 7.5));
    let log = bench.lab.runs().read(report.run.as_ref().unwrap()).unwrap();
    let is_effect = |fact: &&Fact| matches!(fact, Fact::Effect(_));
    assert_eq!(
        log.entries
            .iter()
            .map(|it| &it.fact)
            .filter(is_effect)
            .count(),
        3
    );
    assert_eq!(result(report), json!([0.75, 2, "idle", ["pump"], "pump"]));
    drop(bench.device.control().unwrap());
}

#[test]
fn a_refusal_can_be_caught_and_otherwise_names_its_line() {
    let (bench, probe) = pump(Speed::default());
    let source = r#"try { pump.write("rate", 99); } catch (e) { print(e.code); }
        pump.write("rate", 3);
        pump.write("rate", 98);
        pump.write("rate", 4);"#;
    let report = bench.run(&script(source));
    let failure = failure(&report, Cause::Uncaught, "98");
    assert_eq!(
        failure.error.as_ref().unwrap().kind(),
        ErrorKind::LimitViolation
    );
    assert_eq!((failure.line, &*report.output), (Some(3), "-32010\n"));
    assert_eq!(probe.look().rate, 3.0);
}

#[test]
fn a_started_job_takes_a_setting_beside_it_and_can_be_cancelled() {
    let (bench, probe) = pump(Speed::REAL_TIME);
    let source = r#"
        pump.start("dispense", #{volume: 10});
        pump.wait_for("running", true, 60);
        pump.write("rate", 0.5);
        let was_running = pump.running;
        try { pump.start("dispense", #{volume: 1}); } catch (e) { print(e.code); }
        pump.cancel();
        try { pump.wait(); } catch { print("cancelled"); }
        [was_running, pump.running, pump.write("rate", 1.5)]
    "#;
    let report = bench.run(&script(source));
    assert_eq!(report.output, "-32021\ncancelled\n", "{report:?}");
    assert_eq!(result(report), json!([true, false, 1.5]));
    assert_eq!((probe.look().doses, probe.look().running), (1, false));
}

#[test]
fn a_script_ends_only_when_the_jobs_that_it_started_have() {
    let (bench, probe) = pump(Speed::default());
    result(bench.run(&script(r#"pump.start("dispense", #{volume: 5});"#)));
    assert_eq!(probe.look().delivered, 5.0);
}

#[test]
fn a_person_is_shown_each_resolved_request_that_needs_them() {
    let (bench, probe) = pump(Speed::default());
    let (sender, shown) = channel();
    let source = r#"pump.write("rate", 1); pump.invoke("purge"); pump.invoke("purge");"#;
    result(bench.run(&script(source).approver(move |it| sender.send(it.to_string()).is_ok())));
    assert_eq!(Vec::from_iter(shown.try_iter()), ["run purge on pump"; 2]);
    assert_eq!(probe.look().purges, 2);
}

#[test]
fn a_no_ends_the_script_so_that_it_cannot_ask_again() {
    let (bench, probe) = pump(Speed::default());
    let nagging = script(r#"loop { try { pump.invoke("purge"); } catch {} }"#);
    failure(&bench.run(&nagging), Cause::Unapproved, "none can be asked");
    let (sender, asked) = channel();
    let report = bench.run(&nagging.approver(move |_| sender.send(()).is_err()));
    failure(&report, Cause::Unapproved, "none did");
    assert_eq!((asked.try_iter().count(), probe.look().purges), (1, 0));
}

#[test]
fn a_script_has_no_way_to_approve_or_reset() {
    let (bench, probe) = pump(Speed::default());
    for (source, words) in [
        (
            r#"pump.invoke("purge", #{}, #{approved: true})"#,
            "unknown field `approved`",
        ),
        (r#"pump.approve("purge")"#, "not found"),
        ("pump.reset()", "not found"),
    ] {
        failure(&bench.run(&script(source)), Cause::Uncaught, words);
    }
    assert!(
        !bench
            .run(&script(r#"pump.invoke("purge", #{approved: true})"#))
            .ok
    );
    assert_eq!(probe.look().purges, 0);
}

#[test]
fn a_mistake_is_named() {
    let (bench, _) = pump(Speed::default());
    for (source, words) in [
        (r#"lab["pomp"]"#, "did you mean `pump`"),
        (r#"lab.param("volume")"#, "needs the parameter `volume`"),
        (r#"pump.write("rate", 0.0 / 0.0)"#, "NaN"),
        (r#"pump.write("rate", pump)"#, "no number, text"),
        (r#"pump.wait_for("running", true, 0)"#, "`running` is false"),
        (r#"pump.wait_for("doses", #{minimum: 0}, 9)"#, "`min`"),
        ("pump.status().stat", "stat"),
        ("pump.wait()", "no job"),
        ("sleep(-1)", "seconds"),
        (r#"throw "no plate""#, "no plate"),
    ] {
        failure(&bench.run(&script(source)), Cause::Uncaught, words);
    }
}
