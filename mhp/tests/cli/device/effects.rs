use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use mhp::{Device, DeviceState, Event, Setting};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use serde_json::json;

use super::{Bench, pump, run};

#[test]
fn each_command_releases_its_lease_and_no_stop_fires() {
    let (bench, probe) = pump(Speed::default());
    let mut events = bench.device.subscribe().unwrap();
    for (line, code, words) in [
        ("write rate 5", 0, "rate = 5 mL/min"),
        ("write rate 500", 3, "refused:"),
        (
            "invoke dispense volume=0.5",
            0,
            "dispense: done volume 0.5 mL",
        ),
        ("invoke purge", 3, "at a terminal"),
        ("reset", 0, "nothing was latched"),
        ("write rate 6", 0, "rate = 6"),
    ] {
        bench.run(line).says(code, words);
        let status = bench.device.status().unwrap();
        assert_eq!((status.state, status.lease), (DeviceState::Idle, None));
    }
    let mut events = std::iter::from_fn(|| events.next_within(Duration::ZERO));
    assert!(!events.any(|event| matches!(event, Event::Estop { .. })));
    let syringe = probe.look();
    assert_eq!((syringe.rate, syringe.doses, syringe.purges), (6.0, 1, 0));
}

#[test]
fn the_exit_code_tells_done_refused_and_unknown_apart() {
    let (bench, _) = pump(Speed::default());
    let done = bench.run("write rate 5 --json").json(0);
    assert_eq!(
        (&done["outcome"], &done["result"]),
        (&json!("done"), &json!(5))
    );
    assert_eq!(done["receipt"]["capability"], "rate");

    let refused = bench.run("write rate -1 --json").json(3);
    assert_eq!(refused["outcome"], "refused");
    assert_eq!(refused["error"]["code"], -32010);

    let lose_reply = json!({"on": "dispense", "mode": "raise"});
    bench.device.query("sim/fault", lose_reply).unwrap();
    let unknown = bench.run("invoke dispense volume=1 --json");
    assert_eq!(
        unknown.says(4, "do not repeat").json(4)["outcome"],
        "unknown"
    );
    bench.run("jobs").says(0, "dispense outcome unknown");
    bench.run("write rate 5").says(3, "refused:");
    bench.run("reset").says(0, "observed to be stopped");
    bench.run("write rate 5").says(0, "rate = 5");
}

#[test]
fn a_mistake_on_the_command_line_is_named_and_sends_nothing() {
    let (bench, probe) = pump(Speed::default());
    for (line, code, words) in [
        ("write rat 5", 3, "did you mean `rate`?"),
        ("write doses 5", 3, "it is a signal, for `mhp read`"),
        ("read clampd", 3, "did you mean `clamped`?"),
        ("invoke dispence volume=1", 3, "did you mean `dispense`?"),
        ("invoke dispense volum=1", 3, "did you mean `volume`?"),
        ("invoke dispense 1", 2, "NAME=VALUE"),
        ("invoke dispense volume=1 volume=2", 2, "given twice"),
        ("invoke dispense --params [1]", 2, "no JSON object"),
        ("invoke dispense --params @absent", 2, "cannot read absent"),
        ("invoke dispense volume=1 --dryrun", 2, "--dry-run"),
        ("read --timeout -1", 2, "-1"),
    ] {
        bench.run(line).says(code, words);
    }
    run("pump", "read").says(2, "is no target");
    assert_eq!(probe.look().doses, 0);
}

#[test]
fn a_dry_run_shows_the_request_and_does_nothing() {
    let (bench, probe) = pump(Speed::default());
    let dose = bench.run(r#"invoke dispense --params {"volume":9} volume=2 --dry-run"#);
    dose.says(0, r#"would run dispense on pump-01 with {"volume":2"#);
    bench
        .run("invoke purge --dry-run")
        .says(0, "a person must confirm");
    bench.run("write rate 99 --dry-run").says(3, "refused:");
    assert_eq!(
        bench.run("write rate 7 --dry-run --json").json(0)["input"],
        7
    );
    bench.run("estop").says(0, "observed");
    bench.run("reset --dry-run").says(0, "would reset");
    assert_eq!(bench.device.status().unwrap().state, DeviceState::Estop);
    let syringe = probe.look();
    assert!(syringe.rate != 7.0 && syringe.doses + syringe.purges == 0);
}

#[test]
fn a_word_stays_text_where_text_is_declared_and_cannot_move_the_cursor() {
    #[derive(Device, Default)]
    #[device(class = "printer")]
    struct Printer {
        #[setting(cell, max_len = 20)]
        label: Setting<String>,
    }
    let bench = Bench::serve(Device::builder(Printer::default()).simulated());
    assert_eq!(bench.run("write label 42 --json").json(0)["result"], "42");
    bench
        .run("write \x1b[2J 1")
        .says(3, r"no setting `\u{1b}[2J`");
}

#[test]
fn a_method_is_saved_listed_compared_run_and_retired() {
    let folder = tempfile::tempdir().unwrap();
    let package = Gc::PACKAGE.unpack(folder.path()).unwrap();
    let bench = Bench::serve(Gc::simulated(Speed::default()).0.package(package));
    let save = |volume: u8| {
        let program = json!([{"temp": 60, "ramp_c_min": 20, "hold_s": 1}]);
        let method = json!({
            "project": "qa", "name": "quick", "action": "run_method", "compounds": ["ethanol"],
            "params": {"oven_program": program, "injection_volume_ul": volume},
        });
        bench.run(&format!("methods save {method}"))
    };
    bench.run("methods").says(0, "no methods");
    save(200).says(3, "injection_volume_ul");
    assert_eq!([save(1).code, save(2).code], [0, 0]);
    bench.run("methods diff qa/quick").says(2, "--from");
    for (line, words) in [
        (
            "methods list --compound ethanol",
            "qa/quick 2 run_method ethanol",
        ),
        ("methods show qa/quick --version 1", "injection_volume_ul 1"),
        ("methods diff qa/quick --from 1", "injection_volume_ul 1 2"),
        (
            "invoke run_method --method qa/quick sample=7",
            "run_method: done",
        ),
        ("jobs", "qa/quick v2 with overrides"),
        ("methods retire qa/quick", "retired"),
        ("methods list --json", r#""methods":[]"#),
    ] {
        bench.run(line).says(0, words);
    }
}

/// Passes everything on, but hangs up in place of each reply with `mark` in it, and reports that.
pub(super) fn lose_replies(server: SocketAddr, mark: &'static str, losses: Sender<()>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let relay = move |mut client: TcpStream, losses: Sender<()>| -> io::Result<()> {
        let mut device = TcpStream::connect(server)?;
        let (mut requests, mut onward) = (client.try_clone()?, device.try_clone()?);
        thread::spawn(move || io::copy(&mut requests, &mut onward));
        let mut buffer = [0; 4096];
        while let count @ 1.. = device.read(&mut buffer)? {
            if String::from_utf8_lossy(&buffer[..count]).contains(mark) {
                losses.send(()).unwrap();
                break;
            }
            client.write_all(&buffer[..count])?;
        }
        client.shutdown(Shutdown::Both)
    };
    thread::spawn(move || {
        for client in listener.incoming().map_while(Result::ok) {
            let losses = losses.clone();
            thread::spawn(move || relay(client, losses));
        }
    });
    url
}

#[test]
fn a_lost_reply_is_reconciled_and_the_dose_is_not_repeated() {
    let (bench, probe) = pump(Speed::default());
    let (losses, lost) = mpsc::channel();
    let lossy = lose_replies(bench.server.address(), "nextCommandId", losses);
    run(&lossy, "invoke dispense volume=0.1").says(0, "volume 0.1 mL");
    assert_eq!((lost.try_iter().count(), probe.look().doses), (1, 1));
}

#[test]
fn a_change_to_a_method_whose_reply_is_lost_is_not_called_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let package = Gc::PACKAGE.unpack(folder.path()).unwrap();
    let bench = Bench::serve(Gc::simulated(Speed::default()).0.package(package));
    let (losses, _lost) = mpsc::channel();
    let lossy = lose_replies(bench.server.address(), "quick", losses);
    let program = json!([{"temp": 60, "ramp_c_min": 20, "hold_s": 1}]);
    let method = json!({
        "project": "qa", "name": "quick", "action": "run_method", "compounds": ["ethanol"],
        "params": {"oven_program": program, "injection_volume_ul": 1},
    });
    run(&lossy, &format!("methods save {method}")).says(4, "may have happened");
    bench.run("methods").says(0, "qa/quick");
    run(&lossy, "methods show qa/quick").says(1, "reply was lost");
    run(&lossy, "methods retire qa/quick").says(4, "may have happened");
    bench.run("methods").says(0, "no methods");
}

#[test]
fn a_server_that_has_stalled_finds_the_stop_when_it_wakes() {
    let stalled = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", stalled.local_addr().unwrap());
    run(&url, "estop --timeout 1").says(4, "sent all the same");
    let mut waiting = stalled.incoming().flatten().flat_map(io::read_to_string);
    assert!(waiting.any(|request| request.contains("safety/estop")));
}
