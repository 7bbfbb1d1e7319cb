use mhp::lab::script::{Cause, Script};
use mhp::{DeviceState, ErrorKind};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use serde_json::json;

use crate::{Bench, failure, pump, result, script};

#[test]
fn a_plan_gives_its_steps_and_neither_acts_nor_waits_nor_asks() {
    let (bench, probe) = pump(Speed::REAL_TIME);
    let source = r#"
        pump.invoke("purge");
        pump.start("dispense", #{volume: 10});
        sleep(3600);
        pump.wait_for("running", true, 3600);
        pump.write("rate", 5);
        pump.cancel();
        [lab.planning, lab.elapsed >= 3600.0]
    "#;
    let before = probe.look();
    let report = script(source)
        .approver(|_| panic!("asked"))
        .plan(&bench.lab);
    let steps = report.steps.iter();
    let steps: Vec<_> = steps
        .map(|it| json!([it.request.operation, it.needs_approval()]))
        .collect();
    let expected = json!([
        ["invoke", true],
        ["invoke", false],
        ["write", false],
        ["cancel", false]
    ]);
    assert_eq!(json!(steps), expected);
    assert_eq!(result(report), json!([true, true]));
    assert_eq!(
        (probe.look(), bench.lab.runs().ids().unwrap()),
        (before, vec![])
    );
}

#[test]
fn a_planned_stop_stops_nothing() {
    let (bench, _) = pump(Speed::default());
    let report = script(r#"pump.estop("leak"); pump.write("rate", 1);"#).plan(&bench.lab);
    failure(&report, Cause::Stopped, "would end");
    let state = bench.device.status().unwrap().state;
    assert_eq!((report.steps.len(), state), (1, DeviceState::Idle));
}

#[test]
fn a_loop_that_waits_for_a_change_ends_a_plan_with_advice() {
    let (bench, _) = pump(Speed::default());
    let polling = script(r#"while !pump.read("running") { sleep(600); }"#);
    let report = polling.plan(&bench.lab);
    failure(&report, Cause::Limit, "`wait_for`");
}

#[test]
fn a_plan_shows_a_methods_version_and_the_refusal_of_params_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let (builder, _) = Gc::simulated(Speed::default());
    let bench = Bench::of("gc", builder.package(Gc::PACKAGE.unpack(&folder).unwrap()));
    let script = |source: &str| Script::new("test", format!(r#"let gc = lab["gc"]; {source}"#));
    let save = script(
        r#"gc.save_method(#{name: "fast", project: "solvents", action: "run_method",
            compounds: ["acetone"], params: #{oven_program: [#{temp: 80}], injection_volume_ul: 1}});
        gc.list_methods(#{}).methods.len()"#,
    );
    assert_eq!(result(save.plan(&bench.lab)), 0);
    assert_eq!(result(bench.run(&save)), 1);

    let runs = script(
        r#"let fast = #{method: "solvents/fast"};
        gc.invoke("run_method", #{}, fast);
        try { gc.invoke("run_method", #{injection_volume_ul: 50}, fast); } catch {}"#,
    );
    let report = runs.plan(&bench.lab);
    let [passes, refused] = &report.steps[..] else {
        panic!("{report:#?}");
    };
    let method = passes.request.method.as_ref().unwrap();
    assert!(method["name"] == "fast" && method["version"] == 1 && passes.refusal().is_none());
    assert_eq!(refused.refusal().unwrap().kind(), ErrorKind::LimitViolation);
    assert!(!report.ok);
    assert_eq!(bench.device.read(Gc::INJECTIONS_TODAY).unwrap(), 0);
}
