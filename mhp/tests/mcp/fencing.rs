use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::thread;

use mhp_fixtures::Speed;
use serde_json::json;

use crate::client::{BOTH, Client, Generation};
use crate::{await_progress, dose, lab, pump, reset};

#[test]
fn an_unknown_outcome_refuses_effects_until_a_person_clears_it() {
    for generation in BOTH {
        let (mut client, pump, syringe) = lab(generation, Speed::default());
        (pump
            .device
            .query("sim/fault", json!({"on": "dispense", "mode": "raise"})))
        .unwrap();
        let data = client
            .call("mhp_invoke", dose(true))
            .refused(-32020, "do not repeat");
        assert_eq!(data["outcome"], "unknown");

        // Lifting the device's own latch is not enough.
        pump.device.control().unwrap().reset().run().unwrap();
        client
            .call("mhp_invoke", dose(true))
            .refused(-32020, "a person clears it");
        let script = json!({"script": r#"lab["pump"].invoke("dispense", #{volume: 1})"#});
        assert_eq!(client.call("mhp_run", script).json()["ok"], false);
        let asked = client.ask("mhp_lab", reset());
        assert!(
            asked.message.contains("invoke dispense on pump"),
            "{}",
            asked.message
        );
        client.answer(&asked, false).refused(-32012, "declined");
        client
            .call("mhp_invoke", dose(true))
            .refused(-32020, "not sent");
        assert_eq!(
            client.call("mhp_read", json!({"device": "pump"})).ok()["values"]["doses"],
            1
        );

        assert_eq!(client.confirmed("mhp_lab", reset()).ok()["cleared"], true);
        client.call("mhp_invoke", dose(true)).ok();
        assert_eq!(syringe.look().doses, 2);
    }
}

#[test]
fn a_scripts_unknown_outcome_fences_the_tools() {
    let (mut client, pump, syringe) = lab(Generation::Stateless, Speed::default());
    (pump
        .device
        .query("sim/fault", json!({"on": "dispense", "mode": "raise"})))
    .unwrap();
    let script = json!({"script": r#"lab["pump"].invoke("dispense", #{volume: 1})"#});
    assert_eq!(
        client.call("mhp_run", script).json()["failure"]["cause"],
        "unknown_outcome"
    );
    client
        .call("mhp_invoke", dose(true))
        .refused(-32020, "a person clears it");

    let go_on = client.ask("mhp_lab", reset());
    let lift_the_latch = client.agree_and_hear_more(&go_on);
    assert_eq!(client.answer(&lift_the_latch, true).ok()["state"], "idle");
    assert_eq!(syringe.look().doses, 1);
}

#[test]
fn a_cancelled_call_is_not_repeated_unawares() {
    let (mut client, pump, syringe) = lab(Generation::Session, Speed::REAL_TIME);
    let mut events = pump.device.subscribe().unwrap();
    let call = client.begin("mhp_invoke", dose(true));
    await_progress(&mut events);
    client.cancel(call);
    client
        .call("mhp_invoke", dose(true))
        .refused(-32021, "never got the result");
    client
        .call(
            "mhp_write",
            json!({"device": "pump", "name": "rate", "value": 3}),
        )
        .ok();
    assert_eq!(syringe.look().doses, 1);
}

#[test]
fn a_lost_reply_is_reconciled_and_told_before_the_next_effect() {
    let (pump, syringe) = pump(Speed::default());
    let (address, line) = cable(pump.server.address());
    let mut client = Client::start(Generation::Session, &[format!("pump=http://{address}")]);
    let rate = |value: u8| json!({"device": "pump", "name": "rate", "value": value});

    line.store(ARMED, SeqCst);
    assert_eq!(
        client.call("mhp_write", rate(5)).refused(-32020, "unknown")["outcome"],
        "unknown"
    );
    line.store(WHOLE, SeqCst);
    let data = client
        .call("mhp_write", rate(7))
        .refused(-32021, "reconciled");
    assert_eq!(data["earlier"], json!({"outcome": "done", "result": 5}));
    assert_eq!(syringe.look().rate, 5.0);
    client.call("mhp_write", rate(7)).ok();
}

#[test]
fn a_call_that_died_with_its_server_fences_the_next_server_under_any_name() {
    let (mut client, pump, syringe) = lab(Generation::Session, Speed::REAL_TIME);
    let mut events = pump.device.subscribe().unwrap();
    client.begin("mhp_invoke", dose(true));
    await_progress(&mut events);

    let mut client = client.restart(&[pump.named("pump"), pump.named("alias")]);
    let mut again = dose(true);
    for name in ["pump", "alias"] {
        again["device"] = name.into();
        (client.call("mhp_invoke", again.clone())).refused(-32020, "pump invoke dispense");
    }
    assert_eq!(client.confirmed("mhp_lab", reset()).ok()["cleared"], true);
    assert_eq!(syringe.look().doses, 1);
}

#[test]
fn a_job_that_the_model_heard_of_does_not_fence_the_next_server() {
    let (mut client, pump, _) = lab(Generation::Session, Speed::REAL_TIME);
    client.call("mhp_invoke", dose(false)).ok();
    client.hang_up();
    let mut client = client.restart(&[pump.named("pump")]);
    let rate = json!({"device": "pump", "name": "rate", "value": 3});
    client.call("mhp_write", rate).ok();
}

const WHOLE: u8 = 0;
/// It is cut as a receipt comes back.
const ARMED: u8 = 1;
const CUT: u8 = 2;

/// A way to `device`, and its state.
fn cable(device: SocketAddr) -> (SocketAddr, Arc<AtomicU8>) {
    let (listener, line) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        Arc::<AtomicU8>::default(),
    );
    let ends = (listener.local_addr().unwrap(), line.clone());
    let carry = |mut from: TcpStream, mut to: TcpStream, line: Arc<AtomicU8>| {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if String::from_utf8_lossy(&buffer[..length]).contains(r#""receipt""#) {
                _ = line.compare_exchange(ARMED, CUT, SeqCst, SeqCst);
            }
            if line.load(SeqCst) == CUT || to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        _ = [from, to].map(|end| end.shutdown(Shutdown::Both));
    };
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let Ok(far) = TcpStream::connect(device) else {
                return;
            };
            for (from, to) in [(&near, &far), (&far, &near)] {
                let (from, to, line) = (
                    from.try_clone().unwrap(),
                    to.try_clone().unwrap(),
                    line.clone(),
                );
                thread::spawn(move || carry(from, to, line));
            }
        }
    });
    ends
}
