//! `mhp lab` and `mhp runs`, with `mhp-sim` beside the command.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use mhp::lab::Lab;
use serde_json::{Value, json};
use tempfile::TempDir;

const MHP: &str = env!("CARGO_BIN_EXE_mhp");
const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/stored/lab");

/// The exit code, and all that was printed.
fn mhp(home: impl AsRef<Path>, arguments: &[&str]) -> (i32, String) {
    let mut mhp = Command::new(MHP);
    mhp.env("MHP_HOME", home.as_ref())
        .args(arguments)
        .stdin(Stdio::null());
    let output = mhp.output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), printed)
}

fn said(text: &str) -> (i32, String) {
    (0, format!("{text}\n"))
}

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn a_newcomer_adds_places_stops_resets_and_removes_a_simulator() {
    let home = TempDir::new().unwrap();
    let lab = |arguments: &[&str]| mhp(&home, &[&["lab"], arguments].concat());
    let state = || {
        let lab = Lab::builder().home(home.path()).open().unwrap();
        lab.device("sim-pump")
            .unwrap()
            .status()
            .unwrap()
            .state
            .as_str()
    };

    assert_eq!(lab(&["add", "--sim", "pump"]), said("added sim-pump"));
    assert_eq!(lab(&["location", "sim-pump", "bay 3"]), said("bay 3"));
    let cards: Value = serde_json::from_str(&lab(&["list", "--json"]).1).unwrap();
    assert_eq!(cards[0]["location"], "bay 3");
    assert_eq!(
        lab(&["estop"]),
        said("sim-pump: stopped (its program was started for this)")
    );
    assert_eq!(state(), "estop");
    assert_eq!(lab(&["reset", "sim-pump"]), said("reset sim-pump"));
    assert_eq!(state(), "idle");
    assert_eq!(lab(&["remove", "sim-pump"]), said("removed sim-pump"));
    assert_eq!(lab(&["estop"]).0, 1);
}

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn every_way_to_stop_reaches_the_child_of_another_process() {
    let home = TempDir::new().unwrap();
    let sim = Path::new(MHP).with_file_name("mhp-sim");
    let [target, guest] =
        [1, 2].map(|speed| format!("stdio:{} pump --speed {speed}", sim.display()));
    assert_eq!(
        mhp(&home, &["lab", "add", &target, "--id", "pump"]),
        said("added pump")
    );
    let lab = Lab::builder()
        .home(home.path())
        .target("guest", &guest)
        .open()
        .unwrap();

    for (id, stop) in [
        ("pump", ["lab", "estop"]),
        ("pump", ["estop", "*"]),
        ("pump", ["estop", "pump"]),
        ("pump", ["estop", &target]),
        ("guest", ["estop", &guest]),
    ] {
        let run = lab.run("dose");
        let pump = run.device(id).unwrap();
        let control = pump.control().unwrap().reset().run().unwrap();
        let dose = control
            .invoke_named("dispense", json!({"volume": 10}))
            .issue()
            .unwrap();

        let (code, printed) = mhp(&home, &stop);

        assert!(
            code == 0 && printed.contains(&format!("{id}: stopped\n")),
            "{stop:?}: {printed}"
        );
        assert!(run.stopped().is_some(), "{stop:?}");
        assert!(matches!(dose.wait(), Err(mhp::RunError::Cancelled { .. })));
    }
}

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn a_reload_shows_the_change_and_waits_for_a_yes() {
    let (home, package) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let card = package.path().join("DEVICE.md");
    fs::write(&card, "---\nid: pump\nclass: pump\n---\n").unwrap();
    let sim = Path::new(MHP).with_file_name("mhp-sim");
    let target = format!(
        "stdio:{} pump --package={}",
        sim.display(),
        package.path().display()
    );
    assert_eq!(mhp(&home, &["lab", "add", &target]).0, 0);
    fs::write(&card, "---\nid: pump\nclass: pump\nlocation: bay 9\n---\n").unwrap();

    let (code, printed) = mhp(&home, &["lab", "reload", "pump"]);

    assert!(code == 1 && printed.starts_with("changed DEVICE.md\n  +4 location: bay 9\n"));
    assert!(mhp(&home, &["lab", "list"]).1.contains(" changed "));
    assert_eq!(mhp(&home, &["lab", "reload", "pump", "--yes"]).0, 0);
    assert!(
        mhp(&home, &["lab", "list"])
            .1
            .contains("bay 9     accepted")
    );
}

#[test]
fn a_device_that_cannot_be_reached_is_not_called_stopped() {
    let home = TempDir::new().unwrap();
    fs::create_dir(home.path().join("fleet")).unwrap();
    let entry = json!({"format": 1, "id": "gone", "target": "stdio:false", "card": {}});
    fs::write(home.path().join("fleet/gone.json"), entry.to_string()).unwrap();

    let (code, printed) = mhp(&home, &["lab", "estop"]);

    assert!(
        code == 4 && printed.starts_with("gone: NOT STOPPED"),
        "{printed}"
    );
}

#[test]
fn the_stored_run_is_listed_shown_exported_and_drawn() {
    let runs = |arguments: &[&str]| mhp(STORED, &[&["runs"], arguments].concat());
    let folder = TempDir::new().unwrap();
    let picture = folder.path().join("run.svg");

    let listed = runs(&["list"]).1;
    let row: Vec<_> = listed.lines().nth(1).unwrap().split_whitespace().collect();
    assert_eq!(row[1..], ["rinse", "4", "0", "1", "ended"]);
    let first = "  #1  2027-01-04T12:31:04.744Z  pump-01 write rate 10";
    assert_eq!(runs(&["show", row[0]]).1.lines().nth(1), Some(first));
    assert!(
        runs(&["export"])
            .1
            .contains(",\"signals\",\"pump-01\",,\"delivered\",0.174,")
    );
    assert_eq!(runs(&["plot", "-o", picture.to_str().unwrap()]).0, 0);
    assert!(fs::read_to_string(picture).unwrap().starts_with("<svg"));
    assert_eq!(runs(&["verify"]).0, 0);
    assert_eq!(runs(&["show", "no-such-run"]).0, 1);
}

#[test]
fn verify_fails_on_an_altered_run() {
    let home = TempDir::new().unwrap();
    let lab = Lab::builder().home(home.path()).open().unwrap();
    lab.note("10 mL");
    let file = home
        .path()
        .join(format!("runs/{}.jsonl", lab.run_id().unwrap()));
    fs::write(
        &file,
        fs::read_to_string(&file).unwrap().replace("10 mL", "1 mL"),
    )
    .unwrap();

    let (code, printed) = mhp(&home, &["runs", "verify"]);

    assert!(code == 1 && printed.ends_with("ALTERED: line 2 was changed\n"));
}

#[test]
#[cfg(feature = "http")]
fn a_device_at_a_url_is_stopped_and_reset_on_a_persons_word() {
    use mhp::{Device, DeviceState, Vendor};

    struct Coil;
    impl mhp::link::Sdk for Coil {
        type Config = Value;

        fn open(_: &Value) -> Result<Self, mhp::Fault> {
            Ok(Self)
        }
    }
    #[derive(Device)]
    #[device(class = "valve", link = Vendor<Coil>, stopped = unobservable)]
    #[device(estop = |_, link| link.effect(|_| Ok(())))]
    struct Valve;
    let valve = Device::builder(Valve).simulated().start().unwrap();
    let server = valve
        .serve_http(mhp::http::Http::at(0).bind().unwrap())
        .unwrap();
    let home = TempDir::new().unwrap();
    assert_eq!(
        mhp(&home, &["lab", "add", &server.url(), "--id", "valve"]).0,
        0
    );

    let (code, printed) = mhp(&home, &["lab", "estop"]);

    assert!(
        code == 4 && printed.starts_with("valve: NOT OBSERVED"),
        "{printed}"
    );
    assert_eq!(mhp(&home, &["lab", "reset", "valve"]).0, 1);
    assert_eq!(valve.status().unwrap().state, DeviceState::Estop);
    assert_eq!(mhp(&home, &["lab", "reset", "valve", "--yes"]).0, 0);
    assert_eq!(valve.status().unwrap().state, DeviceState::Idle);
    assert!(
        mhp(&home, &["runs", "show"])
            .1
            .contains("a person confirmed valve reset")
    );
}

#[test]
#[ignore = "needs MHP_PYTHON"]
fn a_python_device_is_planned_and_logged_and_never_called_stopped() {
    let python = std::env::var("MHP_PYTHON").expect("MHP_PYTHON names a Python with openmhp");
    let script = "from openmhp.devices.sim_thermocycler import SimThermocycler as T; \
                  from openmhp.transport import serve_stdio; serve_stdio(T())";
    let home = TempDir::new().unwrap();
    let target = format!("stdio:'{python}' -c '{script}'");
    assert_eq!(
        mhp(&home, &["lab", "add", &target, "--id", "pcr"]),
        said("added pcr")
    );
    let lab = Lab::builder().home(home.path()).open().unwrap();
    let plan = lab.plan();

    for lab in [&plan, &lab] {
        let control = lab.device("pcr").unwrap().control().unwrap();
        let protocol = json!({"cycles": 1, "steps": [{"temp": 30}]});
        control
            .invoke_named("run_protocol", protocol)
            .run()
            .unwrap();
    }
    let (code, printed) = mhp(&home, &["lab", "estop"]);

    assert!(
        code == 4 && printed.starts_with("pcr: NOT OBSERVED"),
        "{printed}"
    );
    assert!(matches!(&plan.steps()[..], [step] if step.refusal().is_none()));
    assert_eq!(lab.device("pcr").unwrap().jobs().unwrap().len(), 1);
    let log = lab.runs().read(lab.run_id().unwrap()).unwrap();
    assert_eq!(
        log.effects().next().unwrap().1.unwrap().outcome,
        mhp::Outcome::Done
    );
}

#[test]
#[ignore = "needs mhp-sim, which `cargo test --workspace` builds"]
fn a_fleet_id_is_a_target_whose_effects_are_logged_and_fenced() {
    let home = TempDir::new().unwrap();
    let write = || mhp(&home, &["write", "sim-pump", "rate", "2.5"]);
    assert_eq!(mhp(&home, &["lab", "add", "--sim", "pump"]).0, 0);
    assert!((mhp(&home, &["read", "sim-pump"]).1).contains("clamped"));
    assert!((mhp(&home, &["runs", "export"]).1).contains("clamped"));
    assert_eq!(write(), said("rate = 2.5 mL/min"));
    assert!((mhp(&home, &["runs", "show"]).1).contains("sim-pump write rate 2.5"));
    let (code, printed) = mhp(&home, &["read", "sim-pmp"]);
    assert!(code == 2 && printed.contains("`sim-pump`?"), "{printed}");

    let lab = Lab::builder().home(home.path()).open().unwrap();
    let control = lab.device("sim-pump").unwrap().control().unwrap();
    let dose = control.invoke_named("dispense", json!({"volume": 10}));
    drop((dose.issue().unwrap(), lab));

    for (code, printed) in [write(), mhp(&home, &["lab", "reset", "sim-pump"])] {
        assert!(
            code != 0 && printed.contains("invoke dispense"),
            "{printed}"
        );
    }
    assert_eq!(mhp(&home, &["lab", "reset", "sim-pump", "--yes"]).0, 0);
    assert_eq!(write().0, 0);
}

#[test]
fn a_stalled_server_that_the_lab_never_reached_finds_the_stop_when_it_wakes() {
    use std::io::{BufRead, BufReader};
    let home = TempDir::new().unwrap();
    let stalled = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", stalled.local_addr().unwrap());
    let patience = std::time::Duration::from_secs(1);
    let remote = mhp::Remote::new(url).timeout(patience);
    let lab = Lab::builder().home(home.path()).timeout(patience);
    let lab = lab.target("oven", remote).open().unwrap();

    assert!(!lab.estop_all("spill")[0].report.stopped);

    let (sender, found) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let requests = stalled.incoming().flatten().map(BufReader::new);
        let mut lines = requests.flat_map(|request| request.lines().map_while(Result::ok));
        sender.send(lines.any(|line| line.contains("safety/estop")))
    });
    assert_eq!(found.recv_timeout(60 * patience), Ok(true));
}

#[test]
fn a_damaged_entry_does_not_keep_the_directory_from_serving() {
    let home = TempDir::new().unwrap();
    fs::create_dir(home.path().join("fleet")).unwrap();
    fs::write(home.path().join("fleet/oven.json"), "{").unwrap();
    let (code, printed) = mhp(&home, &["directory"]);
    assert!(code == 0 && printed.contains("oven.json"), "{printed}");
}
