#[path = "../common/mod.rs"]
mod common;

use mhp::link::Simulator;
use mhp::testing::{Transcript, conformance};
use mhp::{DeviceState, RunError};

use super::{Hotplate, device};

fn transcript() -> Transcript {
    Transcript::new().whenever("IN_NAME", "HOTPLATE")
}

fn simulator() -> Simulator {
    let mut target = "20.0".to_owned();
    Simulator::new(
        move |line| match line.split_once(' ').unwrap_or((line, "")) {
            ("IN_NAME", _) => Some("HOTPLATE".into()),
            ("IN_PV_1" | "IN_SP_1", _) => Some(format!("{target} 1")),
            ("IN_PV_4", _) => Some("0.0 4".into()),
            ("OUT_SP_1", value) => {
                target = value.into();
                None
            }
            _ => None,
        },
    )
}

#[test]
fn it_sets_reads_back_and_heats() -> anyhow::Result<()> {
    let plate = transcript()
        .command("OUT_SP_1 60.0")
        .query("IN_SP_1", "60.0 1");
    plate.command("START_1").query("IN_PV_1", "24.5 1");
    let hotplate = device().link(plate.clone()).start()?;
    let control = hotplate
        .control()?
        .write(Hotplate::TARGET_TEMPERATURE, 60.0)
        .run()?;
    control.invoke(Hotplate::START_HEATING, ()).run()?;
    assert_eq!(hotplate.read(Hotplate::PLATE_TEMPERATURE)?, 24.5);
    plate.finish();
    Ok(())
}

#[test]
fn a_setpoint_that_the_plate_did_not_take_stops_it() -> anyhow::Result<()> {
    let plate = transcript()
        .command("OUT_SP_1 60.0")
        .query("IN_SP_1", "20.0 1");
    plate.command("STOP_1").command("STOP_4");
    let hotplate = device().link(plate.clone()).start()?;
    let write = hotplate
        .control()?
        .write(Hotplate::TARGET_TEMPERATURE, 60.0)
        .run();
    assert!(matches!(write, Err(RunError::Fenced(_))));
    assert_eq!(hotplate.status()?.state, DeviceState::Fault);
    plate.finish();
    Ok(())
}

#[test]
fn its_stop_is_sent_and_not_called_observed() -> anyhow::Result<()> {
    let plate = transcript().command("STOP_1").command("STOP_4");
    let stop = device().link(plate.clone()).start()?.estop("test")?;
    assert!(!stop.report().stopped);
    plate.finish();
    Ok(())
}

#[test]
fn it_conforms() {
    conformance(|| device().link(simulator()));
}

#[test]
#[ignore = "needs MHP_SHARED"]
fn it_binds_the_ika_package() {
    conformance(|| {
        device()
            .package_at(common::shared("corpus/ika-c-mag-hs7"))
            .link(simulator())
    });
}
