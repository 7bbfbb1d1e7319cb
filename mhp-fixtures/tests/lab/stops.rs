use std::fs;
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::sync::mpsc::channel;
use std::time::Duration;

use mhp::lab::{Route, Stopped};
use mhp::{DeviceState, ErrorKind, RunError};
use mhp_fixtures::Speed;
use mhp_fixtures::pump::Pump;
use serde_json::json;

use crate::home::{Home, log_of, start_long_dose, story, until};

fn verdicts(answers: &[Stopped]) -> Vec<(&str, Route, bool)> {
    answers
        .iter()
        .map(|it| (&*it.device, it.route, it.report.stopped))
        .collect()
}

#[test]
fn a_client_that_has_opened_nothing_stops_the_very_child_that_a_script_drives() {
    let home = Home::new();
    home.add("idle", "thermocycler");
    home.add("pump", "pump --speed 1");
    let script = home.open().run("dose");
    let pump = script.device("pump").unwrap();
    let dose = pump
        .control()
        .unwrap()
        .invoke_named("dispense", json!({"volume": 10}));
    let dose = dose.issue().unwrap();
    until(|| pump.read_named("running").unwrap() == true);
    let sleeper = script.clone();
    let sleeper = std::thread::spawn(move || sleeper.sleep(Duration::from_secs(3600)));

    let stranger = home.open();
    let answers = stranger.estop_all("smoke");

    let expected = [
        ("idle", Route::Started, true),
        ("pump", Route::Relayed, true),
    ];
    assert_eq!(verdicts(&answers), expected);
    assert_eq!(home.starts("pump").len(), 1);
    assert_eq!(pump.read_named("running").unwrap(), false);
    assert_eq!(
        sleeper.join().unwrap().unwrap_err().kind(),
        ErrorKind::EStopActive
    );
    let Err(RunError::Cancelled { control, .. }) = dose.wait() else {
        panic!("the dose was not cancelled");
    };
    let refusal = control.reset().run().unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("a stop has ended this run (smoke)")
    );
    assert_eq!(pump.status().unwrap().state, DeviceState::Estop);
    for lab in [&script, &stranger] {
        assert!(story(&log_of(lab)).contains(&"pump estop (smoke): stopped".to_owned()));
    }
}

#[test]
fn a_stop_reaches_devices_that_only_another_process_knows_of() {
    let home = Home::new();
    let (builder, syringe) = Pump::simulated(Speed::new(1.0).unwrap());
    let owner = (home.builder().device("inner", &builder.start().unwrap()))
        .target("named", home.target("named", "", "pump"))
        .open()
        .unwrap();
    start_long_dose(&owner.device("inner").unwrap());

    let answers = home.open().estop_all("test");

    let expected = [
        ("inner", Route::Relayed, true),
        ("named", Route::Started, true),
    ];
    assert_eq!(verdicts(&answers), expected);
    assert!(!syringe.look().running);
}

#[test]
fn stopping_one_device_ends_only_the_runs_that_have_used_it() {
    let home = Home::new();
    home.add("a", "pump");
    home.add("b", "pump");
    let lab = home.open();
    let (first, second) = (lab.run("first"), lab.run("second"));
    first.device("a").unwrap();
    let b = second.device("b").unwrap();

    assert!(home.open().estop("a", "leak").unwrap().report.stopped);

    assert_eq!(first.stopped().as_deref(), Some("leak"));
    assert_eq!(second.stopped(), None);
    b.control().unwrap().write_named("rate", 1).run().unwrap();
    assert_eq!(
        lab.estop("c", "").unwrap_err().kind(),
        ErrorKind::UnknownName
    );
}

#[test]
fn the_labs_own_run_resets_and_goes_on() {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let pump = lab.device("pump").unwrap();
    pump.estop("test").unwrap().observe().unwrap();
    assert!(lab.stopped().is_some());

    let control = pump.control().unwrap().reset().run().unwrap();

    assert_eq!(lab.stopped(), None);
    control.write_named("rate", 1).run().unwrap();
}

#[test]
fn devices_are_stopped_in_parallel() {
    let home = Home::new();
    // Once `armed` exists, neither starts until both have been asked to.
    let meet = "while [ -e armed ] && ! [ -e a.starts -a -e b.starts ]; do sleep 0.01; done";
    for id in ["a", "b"] {
        home.add_target(id, &home.target(id, meet, "pump"));
    }
    fs::write(home.path("armed"), "").unwrap();

    let answers = home.open().estop_all("test");

    assert_eq!(
        verdicts(&answers),
        [("a", Route::Started, true), ("b", Route::Started, true)]
    );
}

#[test]
fn a_silent_device_delays_no_other_and_is_not_called_stopped() {
    let home = Home::new();
    let hang = "if [ -e armed ]; then until [ -e over ]; do sleep 0.01; done; exit; fi";
    home.add_target("a-silent", &home.target("a-silent", hang, "pump"));
    home.add("pump", "pump");
    fs::write(home.path("armed"), "").unwrap();
    let lab = home.open();
    let waiter = lab.clone();
    let waiter = std::thread::spawn(move || waiter.device("a-silent").map(drop));
    until(|| !home.starts("a-silent").is_empty());
    lab.device("pump").unwrap().status().unwrap();

    let answers = lab.estop_all_with("test", |_| fs::write(home.path("over"), "").unwrap());

    let stopped: Vec<_> = answers.iter().map(|it| it.report.stopped).collect();
    assert_eq!(stopped, [false, true]);
    assert!(
        answers[0]
            .to_string()
            .starts_with("a-silent: NOT STOPPED: cannot reach")
    );
    assert!(waiter.join().unwrap().is_err());
}

#[test]
fn a_device_whose_owner_does_not_answer_is_not_started_again() {
    let home = Home::new();
    home.add("pump", "pump");
    let owner = home.open();
    owner.device("pump").unwrap();
    let live = fs::read_dir(home.path("home/live"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let door = live
        .filter(|it| it.extension().unwrap() == "sock")
        .last()
        .unwrap();
    fs::remove_file(&door).unwrap();
    let _deaf = UnixListener::bind(&door).unwrap();

    let stranger = home
        .builder()
        .timeout(Duration::from_millis(300))
        .open()
        .unwrap();
    let answers = stranger.estop_all("test");

    assert_eq!(answers.len(), 2, "{answers:?}");
    assert!(answers[0].device.starts_with("(process "));
    assert!(
        answers
            .iter()
            .all(|it| !it.report.stopped && !it.report.acknowledged)
    );
    assert_eq!(home.starts("pump").len(), 1);
}

#[test]
fn what_a_dead_process_left_is_swept_away() {
    let home = Home::new();
    home.add("pump", "pump");
    let left = home.path("home/live/1-0.sock");
    drop(UnixListener::bind(&left).unwrap());

    until(|| {
        assert!(home.open().estop("pump", "test").unwrap().report.stopped);
        !left.exists()
    });
}

#[test]
fn a_stop_crosses_a_home_whose_path_is_too_long_for_a_socket() {
    let home = Home::new();
    let open = || home.builder().home(home.path(&"deep/".repeat(40)));
    let owner = open()
        .target("pump", home.target("pump", "", "pump"))
        .open()
        .unwrap();
    owner.device("pump").unwrap();

    let answers = open().open().unwrap().estop_all("test");

    assert_eq!(verdicts(&answers), [("pump", Route::Relayed, true)]);
}

#[test]
fn a_child_that_died_is_started_again_for_the_stop() {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let pump = lab.device("pump").unwrap();
    Command::new("sh")
        .args(["-c", "kill -9 $0", &home.starts("pump")[0]])
        .status()
        .unwrap();
    until(|| pump.status().is_err());

    let stopped = lab.estop("pump", "test").unwrap();

    assert_eq!(
        (stopped.route, stopped.report.stopped),
        (Route::Started, true)
    );
}

#[test]
fn clients_that_stop_at_once_start_one_child() {
    let home = Home::new();
    home.add("pump", "pump");
    let labs: Vec<_> = (0..4).map(|_| home.open()).collect();
    let (sender, answers) = channel();
    std::thread::scope(|scope| {
        for lab in &labs {
            scope.spawn(|| sender.send(lab.estop_all("test")).unwrap());
        }
    });

    for answers in answers.try_iter() {
        assert!(
            matches!(&answers[..], [pump] if pump.report.stopped),
            "{answers:?}"
        );
    }
    assert_eq!(home.starts("pump").len(), 1);
}

#[test]
fn a_device_runs_in_one_process_until_that_releases_it() {
    let home = Home::new();
    home.add("pump", "pump");
    let (first, second) = (home.open(), home.open());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| first.device("pump").unwrap());
        }
    });
    assert_eq!(home.starts("pump").len(), 1);

    let refusal = second.device("pump").unwrap_err();
    assert!(
        refusal
            .to_string()
            .contains("another process has started `pump`")
    );
    first.release("pump");
    second.device("pump").unwrap();
}

#[test]
fn releasing_a_device_fences_whoever_waits_for_it() {
    let home = Home::new();
    home.add("pump", "pump --speed 1");
    let lab = home.open();
    let pump = lab.device("pump").unwrap();
    let dose = pump
        .control()
        .unwrap()
        .invoke_named("dispense", json!({"volume": 10}));
    let dose = dose.issue().unwrap();
    let waiter = std::thread::spawn(move || matches!(dose.wait(), Err(RunError::Fenced(_))));

    lab.release("pump");

    assert!(waiter.join().unwrap());
    let next = lab.run("next");
    until(|| next.device("pump").is_ok());
    let refusal = next.device("pump").unwrap().control().unwrap_err();
    assert!(refusal.to_string().contains("before its outcome was known"));
}

#[test]
fn a_program_that_a_stop_ends_stays_until_the_stop_has_been_made() {
    let home = Home::new();
    let slow = home.target("slow", "sleep 0.3; touch up", "pump");
    let program = home.builder().target("slow", &slow).open().unwrap();
    let stopper = home.open();
    let stop = std::thread::spawn(move || stopper.estop_all("spill"));

    assert!(program.sleep(Duration::from_secs(60)).is_err());
    drop(program);

    assert!(home.path("up").exists());
    assert!(stop.join().unwrap()[0].report.stopped);
}

#[test]
fn a_device_whose_process_ends_during_the_stop_is_listed_as_not_stopped() {
    use std::io::{BufRead, BufReader, Write};
    let home = Home::new();
    let lab = home.open();
    let door = home.path("home/live/1-dying.sock");
    let listener = UnixListener::bind(&door).unwrap();
    let dying = std::thread::spawn(move || {
        let (mut caller, _) = listener.accept().unwrap();
        BufReader::new(&caller)
            .read_line(&mut String::new())
            .unwrap();
        let guest = json!({
            "device": "oven", "target": "http://127.0.0.1:1", "route": "direct",
            "acknowledged": false, "stopped": false,
        });
        writeln!(caller, "[{guest}]").unwrap();
        drop(listener);
    });
    let answers = lab.estop_all("spill");
    assert_eq!(verdicts(&answers), [("oven", Route::Relayed, false)]);
    dying.join().unwrap();
}
