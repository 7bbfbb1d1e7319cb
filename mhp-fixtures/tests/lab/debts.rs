//! An unknown outcome holds for other processes, and for later ones.

use anyhow::Result;
use mhp::RunError;
use mhp::client::{Device, PersonsWord, Untyped};
use serde_json::json;

use crate::home::{Home, start_long_dose};

fn vouch(pump: &Device<Untyped>) {
    let Err(RunError::Fenced(fenced)) = pump.collect().unwrap().wait() else {
        panic!("the outcome is known");
    };
    (fenced.recover_without_outcome(PersonsWord::given())).unwrap();
}

#[test]
fn an_unknown_outcome_outlasts_its_process_until_a_person_vouches() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump");
    let pump = home.open().device("pump")?;
    pump.query("sim/fault", json!({"on": "dispense", "mode": "raise"}))?;
    let dose = pump
        .control()?
        .invoke_named("dispense", json!({"volume": 1}));
    assert!(matches!(dose.run(), Err(RunError::Fenced(_))));
    drop(pump);

    assert!(home.open().device("pump")?.control().is_err());
    assert!(home.open().plan().device("pump")?.control().is_ok());
    let lab = home.open();
    lab.device("pump")?;
    vouch(&lab.device("pump")?);
    lab.device("pump")?.control()?;
    drop(lab);
    home.open().device("pump")?.control()?;
    Ok(())
}

#[test]
fn a_job_that_was_dropped_is_owed_and_one_that_was_detached_is_not() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump --speed 1");
    let dose = json!({"volume": 10});
    let pump = home.open().device("pump")?;
    drop(pump.control()?.invoke_named("dispense", dose).issue()?);
    drop(pump);

    let pump = home.open().device("pump")?;
    assert!(pump.control().is_err());
    vouch(&pump);
    start_long_dose(&pump);
    drop(pump);
    home.open().device("pump")?.control()?;
    Ok(())
}

#[test]
fn a_known_outcome_and_a_refusal_leave_nothing_owed() -> Result<()> {
    let home = Home::new();
    home.add("pump", "pump");
    let pump = home.open().device("pump")?;
    pump.control()?.write_named("rate", 2).run()?;
    assert!(pump.control()?.write_named("rate", 1e6).run().is_err());
    drop(pump);
    home.open().device("pump")?.control()?;
    Ok(())
}
