use mhp::{Device, Line};

use crate::start;

#[derive(Device)]
#[device(class = "stirrer", link = Line, sync = "ID?", estop = ["HEAT 0", "SPIN 0"])]
#[device(stopped = (query = "ST?", reply = "IDLE {_}"), stopped_within_s = 0.01)]
struct ByPattern;

#[derive(Device)]
#[device(class = "pump", link = Line, sync = "ID?", estop = |_, line| line.command("STP"))]
#[device(stopped = (query = "IDL?"), stopped_within_s = 0.01)]
struct ByBoolean;

#[derive(Device)]
#[device(class = "valve", link = Line, sync = "ID?", estop = "SHUT", stopped = unobservable)]
struct OpenLoop;

#[test]
fn a_stop_is_proved_by_a_reply_that_matches() -> anyhow::Result<()> {
    let (device, instrument) = start(ByPattern);
    instrument
        .command("HEAT 0")
        .command("SPIN 0")
        .whenever("ST?", "SLOWING 40");
    assert!(device.estop("test")?.observe().is_err());
    instrument
        .command("HEAT 0")
        .command("SPIN 0")
        .whenever("ST?", "IDLE 0");
    assert!(device.estop("test")?.observe().is_ok());
    instrument.finish();
    Ok(())
}

#[test]
fn a_stop_is_proved_by_a_true_reply() -> anyhow::Result<()> {
    let (device, instrument) = start(ByBoolean);
    for (reply, is_proof) in [("0", false), ("garbled", false), ("1", true)] {
        instrument.command("STP").whenever("IDL?", reply);
        assert_eq!(device.estop("test")?.observe().is_ok(), is_proof, "{reply}");
    }
    instrument.finish();
    Ok(())
}

#[test]
fn an_unobservable_stop_is_sent_and_never_proved() -> anyhow::Result<()> {
    let (device, instrument) = start(OpenLoop);
    instrument.command("SHUT");
    assert!(device.estop("test")?.observe().is_err());
    instrument.finish();
    Ok(())
}
