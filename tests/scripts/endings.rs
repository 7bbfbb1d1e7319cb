//! Unknown outcomes, stops and the time limit.

use std::sync::mpsc::channel;
use std::time::Duration;

use mhp::lab::Lab;
use mhp::lab::script::{Cause, Limits, Running, Script};
use mhp::link::NoLink;
use mhp::{Control, Device, DeviceState, Fault, Setting};
use mhp_fixtures::Speed;
use mhp_fixtures::pump::Pump;
use serde_json::json;

use crate::{Bench, PATIENCE, failure, pump, result, script, wait_until};

const LONG_DOSE: &str = r#"pump.invoke("dispense", #{volume: 10})"#;

/// Each way in which a script can be occupied for good.
const WAITS: [&str; 7] = [
    "loop {}",
    "sleep(1000000)",
    "sleep(1e6)",
    "lab.sleep(1e6)",
    r#"pump.wait_for("clamped", false, 1e6)"#,
    r#"pump.invoke("purge")"#,
    LONG_DOSE,
];

/// Starts a script that does `wait` for ever and catches what it can, and returns once it is there.
fn occupied(lab: &Lab, wait: &str, time: Duration) -> Running {
    let (sender, printed) = channel();
    let source =
        format!(r#"print("in"); loop {{ try {{ {wait}; }} catch {{ print("caught"); }} }}"#);
    let limits = Limits {
        time,
        operations: u64::MAX,
        ..Limits::default()
    };
    let script = script(&source).limits(limits).approver(|_| {
        loop {
            std::thread::park();
        }
    });
    let running = script.on_print(move |_| _ = sender.send(())).start(lab);
    _ = printed.recv_timeout(time.min(PATIENCE));
    running
}

#[test]
fn an_unknown_outcome_is_never_repeated_however_it_is_caught() {
    let dose = r#"lab["pump"].invoke("dispense", #{volume: 1})"#;
    for source in [
        format!("for i in 0..3 {{ try {{ {dose}; break; }} catch {{}} }}"),
        format!("fn dose() {{ {dose} }} loop {{ try {{ dose(); }} catch {{}} }}"),
        format!("loop {{ try {{ [1].map(|x| {dose}); }} catch {{}} }}"),
        format!("loop {{ try {{ [2, 1].sort(|a, b| {{ {dose}; 0 }}); }} catch {{}} }}"),
        r#"pump.start("dispense", #{volume: 1}); sleep(1e6);"#.into(),
    ] {
        let (bench, probe) = pump(Speed::default());
        let fault = json!({"on": "dispense", "mode": "raise"});
        bench.device.query("sim/fault", fault).unwrap();
        let report = bench.run(&script(&source));
        failure(&report, Cause::UnknownOutcome, "do not repeat");
        assert_eq!(report.unsettled.len(), 1);

        failure(&bench.run(&script(dose)), Cause::Uncaught, "is unknown");
        assert_eq!(probe.look().doses, 1, "{source}");
        assert!(bench.lab.device("pump").unwrap().collect().is_some());
    }
}

#[test]
fn a_lost_reply_is_reconciled_and_the_script_goes_on() {
    let (bench, probe) = pump(Speed::default());
    mhp::testing::lose_next_reply(&bench.device);
    let report = bench.run(&script(r#"pump.invoke("dispense", #{volume: 1}).volume"#));
    assert_eq!((result(report), probe.look().doses), (json!(1.0), 1));
    // It was the script's reply that was lost, so this one is not.
    let pump = bench.device.control().unwrap();
    pump.write(Pump::RATE, 1.0).run().unwrap();
}

#[test]
fn a_stop_from_anywhere_ends_any_wait() {
    let stops: [fn(&Bench<Pump>, &Running); 4] = [
        |bench, _| drop(bench.lab.estop_all("spill")),
        |bench, _| drop(bench.lab.estop("pump", "spill").unwrap()),
        |bench, _| drop(bench.device.estop("spill").unwrap()),
        |_, running| assert!(running.estop("spill")[0].report.stopped),
    ];
    for (stop, wait) in stops.iter().flat_map(|stop| WAITS.map(|wait| (stop, wait))) {
        let (bench, probe) = pump(Speed::REAL_TIME);
        let mut running = occupied(&bench.lab, wait, Duration::MAX);
        wait_until(|| wait != LONG_DOSE || probe.look().running);
        stop(&bench, &running);
        let report = running.poll(PATIENCE).expect(wait);
        let message = &failure(&report, Cause::Stopped, "").message;
        assert!(!message.contains("inside a call"), "{wait}");
        assert_eq!(report.output, "in\n", "{wait}");
        assert!(!probe.look().running && probe.look().purges == 0);
    }
}

#[test]
fn a_lab_wide_stop_reaches_the_devices_that_the_script_has_not_used() {
    let ((dosing, probe), idle) = (pump(Speed::REAL_TIME), pump(Speed::REAL_TIME).0);
    let home = tempfile::tempdir().unwrap();
    let open = || Lab::builder().home(home.path());
    let lab = open()
        .device("pump", &dosing.device)
        .device("spare", &idle.device);
    let mut running = occupied(&lab.open().unwrap(), LONG_DOSE, Duration::MAX);
    wait_until(|| probe.look().running);

    let answers = open().open().unwrap().estop_all("spill");
    assert_eq!(answers.iter().filter(|it| it.report.stopped).count(), 2);
    failure(&running.poll(PATIENCE).unwrap(), Cause::Stopped, "spill");
    for bench in [dosing, idle] {
        assert_eq!(bench.device.status().unwrap().state, DeviceState::Estop);
    }
}

#[test]
fn a_scripts_own_stop_ends_it() {
    for stop in ["pump.estop", "lab.estop"] {
        let (bench, _) = pump(Speed::default());
        let report = bench.run(&script(&format!(
            r#"try {{ {stop}("leak"); }} catch {{}} print(1);"#
        )));
        failure(&report, Cause::Stopped, "leak");
        let state = bench.device.status().unwrap().state;
        assert_eq!((state, &*report.output), (DeviceState::Estop, ""));
    }
}

#[test]
fn the_time_limit_ends_any_wait() {
    for wait in WAITS {
        let (bench, _) = pump(Speed::REAL_TIME);
        let report = occupied(&bench.lab, wait, Duration::from_millis(200)).poll(PATIENCE);
        let report = report.expect(wait);
        let message = &failure(&report, Cause::Limit, "time limit").message;
        assert!(
            !message.contains("inside a call") && !report.output.contains("caught"),
            "{wait}"
        );
    }
}

#[test]
fn a_job_that_outlives_its_script_is_reported_and_left_to_run() {
    let (bench, probe) = pump(Speed::REAL_TIME);
    let running = occupied(&bench.lab, LONG_DOSE, Duration::MAX);
    wait_until(|| probe.look().running);
    running.end("the client left");
    let report = running.wait();
    failure(&report, Cause::Stopped, "the client left");
    let job = &bench.device.jobs().unwrap()[0].id;
    assert_eq!(report.unsettled, [format!("pump: {job} was still running")]);
    assert!(probe.look().running && bench.device.control().is_ok());
}

#[test]
fn a_script_that_hangs_in_a_driver_is_left_and_does_nothing_more() {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
    static WRITES: AtomicU32 = AtomicU32::new(0);
    static VALVE: std::sync::Mutex<()> = std::sync::Mutex::new(());

    #[derive(Device, Default)]
    #[device(class = "valve")]
    struct Valve {
        #[setting(write = Self::set)]
        open: Setting<bool>,
    }

    impl Valve {
        fn set(&self, _: Control<NoLink>, _: bool) -> Result<(), Fault> {
            WRITES.fetch_add(1, SeqCst);
            drop(VALVE.lock());
            Ok(())
        }
    }
    let bench = Bench::of("valve", Device::builder(Valve::default()).simulated());
    let stuck = VALVE.lock().unwrap();
    let source = r#"loop { try { lab["valve"].write("open", true); } catch {} }"#;
    let mut running = Script::new("test", source).start(&bench.lab);
    wait_until(|| WRITES.load(SeqCst) == 1);
    running.end("enough");
    let report = running.poll(PATIENCE).unwrap();
    failure(&report, Cause::Stopped, "still inside a call");
    assert_eq!(report.unsettled.len(), 1);

    drop(stuck);
    wait_until(|| bench.device.control().is_ok());
    assert_eq!(WRITES.load(SeqCst), 1);
}
