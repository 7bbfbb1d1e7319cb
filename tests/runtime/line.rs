//! The same rules over a line of text.

use std::thread;

use mhp::testing::Transcript;
use mhp::{Action, Device, DeviceState, Line, Setting};

use crate::rig::*;

#[derive(Device, Default)]
#[device(class = "pump", link = Line, sync = "VER?", estop = "STP", stopped = (query = "IDL?"))]
struct Pump {
    #[setting(max = 20, command = "RAT {}", query = "RAT?")]
    rate: Setting<u8>,
    #[action(command = "RUN")]
    run: Action,
}

fn start_pump() -> (Device<Pump>, Transcript) {
    let script = Transcript::new().whenever("VER?", "Pump 1");
    script.allow("STP").whenever("IDL?", "1");
    (
        Device::builder(Pump::default())
            .link(script.clone())
            .start()
            .unwrap(),
        script,
    )
}

fn effects(script: &Transcript) -> Vec<String> {
    script.finish();
    script
        .heard()
        .into_iter()
        .filter(|it| !it.ends_with('?'))
        .collect()
}

#[test]
fn a_command_whose_reply_is_lost_is_sent_once_and_followed_by_the_stop() {
    let (device, script) = start_pump();
    script.command("RUN").lose_reply();
    let lost = fenced(device.control().unwrap().invoke(Pump::RUN, ()).run());
    assert_eq!(state(&device), DeviceState::Fault);
    assert_eq!(effects(&script), ["RUN", "STP"]);

    let proof = device.estop("test").unwrap().observe().unwrap();
    lost.recover_without_outcome(proof)
        .unwrap()
        .reset()
        .run()
        .unwrap();
    assert_eq!(state(&device), DeviceState::Idle);
}

#[test]
fn a_stop_cuts_into_a_blocked_write_and_is_repeated_behind_it() {
    let (device, script) = start_pump();
    script.command("RAT 5").hang().whenever("RAT?", "5");
    let write = device.control().unwrap().write(Pump::RATE, 5);
    let write = thread::spawn(|| drop(fenced(write.run())));
    script.wait_for_hang();
    assert!(!device.estop("test").unwrap().report().stopped);
    script.release();
    write.join().unwrap();
    assert_eq!(effects(&script), ["RAT 5", "STP", "STP"]);
}

#[test]
fn a_read_back_that_differs_is_a_fault() {
    let (device, script) = start_pump();
    script.command("RAT 5").query("RAT?", "3");
    assert_says(
        fenced(device.control().unwrap().write(Pump::RATE, 5).run()),
        "not the 5",
    );
    assert_eq!(effects(&script), ["RAT 5", "STP"]);
}

#[test]
fn a_command_left_in_a_broken_connection_forbids_a_proof() {
    let (device, script) = start_pump();
    script.command("RUN").disconnect();
    drop(fenced(
        device.control().unwrap().invoke(Pump::RUN, ()).run(),
    ));
    assert_says(
        device.estop("test").unwrap().observe().unwrap_err(),
        "may yet run",
    );
}
