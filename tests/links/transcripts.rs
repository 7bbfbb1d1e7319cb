//! A script in place of the instrument.

use mhp::testing::Transcript;
use mhp::{Device, DeviceState};
use serde_json::json;

use crate::pump::Pump;
use crate::{Running, assert_fails, assert_unknown, try_start};

fn stage() -> (Transcript, Running<Pump>) {
    let script = Transcript::new()
        .whenever("VER?", "V1.0")
        .allow("STP")
        .whenever("IDL?", "1");
    let builder = Device::builder(Pump::default()).link(script.clone());
    (script, try_start(builder, json!({"sync": "VER?"})).unwrap())
}

#[test]
fn a_script_plays_in_order() {
    let (script, pump) = stage();
    script
        .command("RAT 2")
        .query("VOL?", "1")
        .query("VOL?", "2");
    pump.control()
        .unwrap()
        .write(Pump::RATE, 2.0)
        .run()
        .unwrap();
    assert_eq!(
        [(); 2].map(|()| pump.read(Pump::VOLUME).unwrap()),
        [1.0, 2.0]
    );
    script.finish();
}

#[test]
#[should_panic(expected = r#"expected "PRS?", and the driver sent "VOL?""#)]
fn an_unexpected_frame_fails_its_exchange_and_the_script() {
    let (script, pump) = stage();
    script.query("PRS?", "1");
    assert_fails(pump.read(Pump::VOLUME), "the transcript expected");
    pump.read(Pump::PRESSURE).unwrap();
    script.finish();
}

#[test]
#[should_panic(expected = r#"["RUN"], which the driver never sent"#)]
fn leftovers_fail_the_script() {
    Transcript::new().command("RUN").finish();
}

#[test]
fn a_lost_reply_faults_the_device_and_a_stop_is_still_proved() {
    let (script, pump) = stage();
    script.command("RUN").lose_reply();
    let control = assert_unknown(
        pump.control().unwrap().invoke(Pump::RUN, ()).run(),
        "no reply",
    );
    assert_eq!(pump.state(), DeviceState::Fault);
    control.reset().run().unwrap();
    script.finish();
}

#[test]
fn a_broken_connection_forbids_a_proof() {
    let (script, pump) = stage();
    script.command("RUN").disconnect();
    assert_unknown(
        pump.control().unwrap().invoke(Pump::RUN, ()).run(),
        "connection",
    );
    assert_fails(pump.estop("test").unwrap().observe(), "may yet run");
    script.finish();
}

#[test]
fn a_hang_hears_the_stop_and_lasts_until_it_is_released() {
    let (script, pump) = stage();
    script.query("VOL?", "4").hang();
    std::thread::scope(|scope| {
        let query = scope.spawn(|| pump.read(Pump::VOLUME));
        script.wait_for_hang();
        assert!(!pump.estop("test").unwrap().report().stopped);
        script.wait_for("STP");
        script.release();
        assert_eq!(query.join().unwrap().unwrap(), 4.0);
    });
    script.finish();
}
