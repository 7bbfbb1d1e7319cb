use anyhow::Result;
use mhp::client::{Device, Untyped};
use mhp::lab::{Lab, Step};
use mhp::methods::{Draft, MethodRef};
use mhp::{DeviceState, ErrorKind};
use mhp_fixtures::gc::{Gc, Injection, OvenStep};
use mhp_fixtures::pump::{Dose, Pump};
use serde_json::json;

use crate::home::{Home, start_long_dose};

/// Saves `solvents/fast`, and gives its version.
pub fn save_method(gc: &Device<Untyped>, injection_volume_ul: f64) -> Result<u64, mhp::Error> {
    let injection = Injection {
        oven_program: vec![OvenStep {
            temp: 120.0,
            ramp_c_min: 40.0,
            hold_s: 0.0,
        }],
        injection_volume_ul,
        carrier_flow_ml_min: None,
        sample: Some("ethanol".into()),
    };
    let draft = Draft::new("solvents/fast", injection).compounds(["ethanol"]);
    Ok(gc
        .typed::<Gc>()?
        .methods()
        .save(Gc::RUN_METHOD, draft)?
        .version)
}

fn dose_and_purge(lab: &Lab, asked: &mut u32) -> Result<f64> {
    let pump = lab.device("pump")?.typed::<Pump>()?.control()?;
    let pump = pump.write(Pump::RATE, 20.0).run()?;
    let (pump, dispensed) = pump.invoke(Pump::DISPENSE, Dose { volume: 0.5 }).run()?;
    let ask = |_: &_| {
        *asked += 1;
        true
    };
    pump.invoke(Pump::PURGE, ()).approve(ask)?.run()?;
    Ok(dispensed.volume)
}

fn lines(plan: &Lab) -> Vec<String> {
    plan.steps().iter().map(Step::to_string).collect()
}

#[test]
fn the_same_typed_program_is_planned_or_run() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let (plan, mut asked) = (lab.plan(), 0);

    dose_and_purge(&plan, &mut asked)?;

    let expected = [
        "pump write rate 20.0: passes",
        "pump invoke dispense {\"volume\":0.5}: passes",
        "pump invoke purge: a person must confirm",
    ];
    assert_eq!(lines(&plan), expected);
    assert_eq!((asked, lab.runs().ids()?.len()), (0, 0));
    assert_eq!(lab.device("pump")?.read_named("doses")?, 0);
    assert_eq!(dose_and_purge(&lab, &mut asked)?, 0.5);
    assert_eq!(asked, 1);
    Ok(())
}

#[test]
fn a_method_with_out_of_limit_parameters_beside_it_shows_the_refusal() -> Result<()> {
    let home = Home::new();
    home.add_package("gc", Gc::PACKAGE);
    let lab = home.open();
    save_method(&lab.device("gc")?, 1.0)?;
    let plan = lab.plan();
    let gc = plan.device("gc")?;
    let run = |params| {
        gc.control()
            .unwrap()
            .invoke_named("run_method", params)
            .method("solvents/fast")
            .run()
            .is_ok()
    };

    assert!(run(json!({})));
    assert!(!run(json!({"injection_volume_ul": 50})));

    let [passed, refused] = &plan.steps()[..] else {
        panic!("{:?}", plan.steps());
    };
    assert!(
        passed
            .to_string()
            .ends_with("method solvents/fast v1, project solvents: passes")
    );
    assert_eq!(passed.request.input["injection_volume_ul"], 1.0);
    assert_eq!(refused.refusal().unwrap().kind(), ErrorKind::LimitViolation);
    assert_eq!(json!(refused)["verdict"], "refused");
    assert_eq!(gc.read_named("injections_today")?, 0);
    Ok(())
}

#[test]
fn a_plan_saves_nothing_and_runs_what_it_would_have_saved() -> Result<()> {
    let home = Home::new();
    home.add_package("gc", Gc::PACKAGE);
    let lab = home.open();
    save_method(&lab.device("gc")?, 1.0)?;
    let plan = lab.plan();
    let untyped = plan.device("gc")?;
    let gc = untyped.typed::<Gc>()?;

    assert_eq!(save_method(&untyped, 1.0)?, 1);
    assert_eq!(save_method(&untyped, 2.0)?, 2);
    let method = MethodRef::new("solvents/fast").with("sample", "blank");
    drop(gc.control()?.invoke_method(Gc::RUN_METHOD, method).run()?);
    assert_eq!(
        save_method(&untyped, 50.0).unwrap_err().kind(),
        ErrorKind::LimitViolation
    );
    gc.methods().retire("solvents/fast")?;
    assert!(
        gc.control()?
            .invoke_method(Gc::RUN_METHOD, "solvents/fast")
            .run()
            .is_err()
    );

    let steps = plan.steps();
    let shape: Vec<_> = steps
        .iter()
        .map(|it| (&*it.request.operation, it.refusal().is_none()))
        .collect();
    let expected = [
        ("save", true),
        ("save", true),
        ("invoke", true),
        ("save", false),
        ("retire", true),
        ("invoke", false),
    ];
    assert_eq!(shape, expected);
    assert!(
        steps[2]
            .to_string()
            .contains("method solvents/fast v2 with overrides")
    );
    assert_eq!(steps[2].request.input["injection_volume_ul"], 2.0);
    let kept = gc.methods().get("solvents/fast")?;
    assert_eq!(
        (kept.version, kept.status),
        (1, mhp::methods::Status::Active)
    );
    Ok(())
}

#[test]
fn a_plan_neither_stops_nor_cancels_a_real_job() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump --speed 1");
    let lab = home.open();
    let job = start_long_dose(&lab.device("pump")?);
    let plan = lab.plan();
    let pump = plan.device("pump")?;

    pump.query("jobs/cancel", json!({"id": job}))?;
    assert!(!pump.estop("test")?.report().stopped);
    assert!(!plan.estop_all("test")[0].report.stopped);
    let dose = pump
        .control()?
        .invoke_named("dispense", json!({"volume": 1}))
        .issue()?;
    assert!(dose.job()?.state.is_final());

    assert_eq!(lines(&plan).len(), 4);
    assert!(lines(&plan)[3].contains("passes; for now, "));
    assert_eq!(pump.status()?.state, DeviceState::Busy);
    assert_eq!(pump.read_named("running")?, true);
    Ok(())
}

#[test]
fn a_plan_goes_past_an_interlock_only_if_an_earlier_step_may_close_it() -> Result<()> {
    let home = Home::new();
    home.add("pcr", "thermocycler");
    let lab = home.open();
    let control = |lab: &Lab| lab.device("pcr").unwrap().control().unwrap();
    drop(
        control(&lab)
            .invoke_named("open_lid", json!({}))
            .approve(|_| true)?
            .run()?,
    );
    let protocol = json!({"steps": [{"temp": 50}], "cycles": 1});
    let cycle = |lab: &Lab| {
        control(lab)
            .invoke_named("run_protocol", protocol.clone())
            .run()
            .is_ok()
    };

    assert!(!cycle(&lab.plan()));
    let plan = lab.plan();
    control(&plan).invoke_named("close_lid", json!({})).run()?;
    assert!(cycle(&plan));

    assert_eq!(
        plan.steps()[1].refusal().unwrap().kind(),
        ErrorKind::InterlockOpen
    );
    Ok(())
}
