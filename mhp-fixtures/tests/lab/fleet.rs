use std::fs::{self, File};
use std::path::Path;

use mhp::ErrorKind;
use mhp::lab::Route;
use mhp::lab::fleet::Candidate;
use mhp::package::Tier;
use mhp_fixtures::gc::Gc;
use mhp_fixtures::pump::Pump;
use mhp_fixtures::thermocycler::Thermocycler;
use serde_json::json;

use crate::home::{Home, SIM};

/// Changes a file, and leaves its time as it was.
fn tamper(file: &Path, from: &str, to: &str) {
    let (text, modified) = (
        fs::read_to_string(file).unwrap(),
        file.metadata().unwrap().modified(),
    );
    assert!(text.contains(from));
    fs::write(file, text.replace(from, to)).unwrap();
    File::open(file)
        .unwrap()
        .set_modified(modified.unwrap())
        .unwrap();
}

#[test]
fn cards_are_listed_without_starting_anything() {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home
        .builder()
        .target("guest", "stdio:false")
        .open()
        .unwrap();

    assert_eq!(lab.ids().unwrap(), ["guest", "pump"]);
    let card = lab.card("pump").unwrap();

    assert_eq!(
        (&card["id"], &card["class"]),
        (&json!("pump"), &json!("pump"))
    );
    assert!(home.starts("pump").is_empty() && !lab.is_open("pump"));
    assert!(
        lab.card("pmup")
            .unwrap_err()
            .to_string()
            .ends_with("did you mean `pump`?")
    );
}

#[test]
fn ids_and_targets_are_unique() {
    let home = Home::new();
    let lab = home.open();
    let add = |target: &str, id: Option<&str>| {
        let candidate = Candidate::new(format!("stdio:{SIM} {target}"));
        let added = lab
            .fleet()
            .add(id.into_iter().fold(candidate, Candidate::id));
        added.map(|entry| entry.id).map_err(|why| why.to_string())
    };
    let id = add("pump", None).unwrap();

    assert!(
        add("pump --speed 2", None)
            .unwrap_err()
            .contains("already has a device")
    );
    assert!(
        add("pump", Some("twin"))
            .unwrap_err()
            .contains("already has this target")
    );
    assert!(
        add("gc", Some("../gc"))
            .unwrap_err()
            .contains("cannot be an id")
    );
    assert!(add("centrifuge", Some("spinner")).is_err());
    assert!(home.builder().target(&id, "stdio:true").open().is_err());
    assert_eq!(lab.ids().unwrap(), [id]);
}

#[test]
fn of_concurrent_writers_one_gets_an_id_and_none_loses_another() {
    let home = Home::new();
    let add = |speed: usize, id: String| {
        let candidate = Candidate::new(format!("stdio:{SIM} pump --speed {speed}")).id(id);
        home.open().fleet().add(candidate).is_ok()
    };
    let winners = std::thread::scope(|scope| {
        let race =
            |n| scope.spawn(move || add(n, format!("own-{n}")) && add(10 + n, "same".into()));
        let racers: Vec<_> = (1..=4).map(race).collect();
        racers
            .into_iter()
            .map(|it| usize::from(it.join().unwrap()))
            .sum::<usize>()
    });

    assert_eq!(winners, 1);
    assert_eq!(
        home.open().ids().unwrap(),
        ["own-1", "own-2", "own-3", "own-4", "same"]
    );
}

#[test]
fn the_fleets_location_overrides_the_packages() {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let (pump, default) = (
        lab.device("pump").unwrap(),
        lab.card("pump").unwrap()["location"].take(),
    );

    home.open()
        .fleet()
        .set_location("pump", Some("bay 3"))
        .unwrap();

    assert_eq!(lab.card("pump").unwrap()["location"], "bay 3");
    assert_eq!(pump.describe(Tier::Summary).unwrap()["location"], "bay 3");
    assert_eq!(
        pump.describe(Tier::Full).unwrap()["device"]["location"],
        "bay 3"
    );
    lab.fleet().set_location("pump", None).unwrap();
    assert_eq!(lab.card("pump").unwrap()["location"], default);
    assert!(lab.fleet().set_location("pump", Some("bay\n3")).is_err());
}

#[test]
fn a_changed_package_is_refused_until_what_was_shown_is_accepted() {
    let home = Home::new();
    let package = home.add_package("thermocycler", Thermocycler::PACKAGE);
    let lab = home.open();
    let device = lab.device("thermocycler").unwrap();
    let dry_run = || {
        let params = json!({"steps": [{"temp": 50}], "cycles": 500});
        let request = device
            .control()
            .unwrap()
            .invoke_named("run_protocol", params);
        request.dry_run().map(drop).map_err(|why| why.kind())
    };
    assert_eq!(dry_run(), Err(ErrorKind::LimitViolation));

    tamper(&package.join("descriptor.yaml"), "[1, 100]", "[1, 900]");

    let refusal = lab.device("thermocycler").unwrap_err().to_string();
    assert!(refusal.contains("(descriptor.yaml)") && refusal.contains("mhp lab reload"));
    let write = device
        .control()
        .unwrap()
        .write_named("lid_heater", true)
        .run();
    assert!(write.unwrap_err().to_string().contains("has changed"));
    let reload = lab.fleet().reload("thermocycler").unwrap();
    let shown = "changed descriptor.yaml\n  -11     limits: {cycles: [1, 100]}\n  \
                 +11     limits: {cycles: [1, 900]}\n";
    assert_eq!(reload.to_string(), shown);
    fs::write(package.join("driver.py"), "pass\n").unwrap();
    assert!(
        reload
            .accept()
            .unwrap_err()
            .to_string()
            .contains("changed again")
    );
    let reload = lab.fleet().reload("thermocycler").unwrap();
    assert_eq!(
        reload.to_string(),
        format!("{shown}added driver.py\n  +1 pass\n")
    );
    reload.accept().unwrap();
    assert_eq!(dry_run(), Ok(()));
}

#[test]
fn a_stop_starts_the_accepted_package_in_place_of_a_broken_one() {
    let home = Home::new();
    let package = home.add_package("pump", Pump::PACKAGE);
    tamper(&package.join("descriptor.yaml"), "safety:", "saftey:");
    let lab = home.open();

    let stopped = lab.estop("pump", "test").unwrap();

    assert_eq!(
        (stopped.route, stopped.report.stopped),
        (Route::Started, true)
    );
    assert_eq!(lab.device("pump").unwrap_err().kind(), ErrorKind::Forbidden);
    assert!(lab.fleet().reload("pump").unwrap().accept().is_err());
    fs::remove_dir_all(package).unwrap();
    assert!(lab.estop("pump", "test").unwrap().report.stopped);
}

#[test]
fn saved_methods_and_a_rewritten_file_are_no_change() {
    let home = Home::new();
    let package = home.add_package("gc", Gc::PACKAGE);
    let lab = home.open();

    crate::plans::save_method(&lab.device("gc").unwrap(), 1.0).unwrap();
    let card = package.join("DEVICE.md");
    fs::write(&card, fs::read(&card).unwrap()).unwrap();

    assert!(package.join("methods/solvents/fast.yaml").exists());
    assert_eq!(lab.fleet().get("gc").unwrap().changes().unwrap(), []);
    fs::create_dir_all(package.join("scripts/methods")).unwrap();
    fs::write(package.join("scripts/methods/x.rhai"), "").unwrap();
    assert!(lab.device("gc").is_err());
}

#[test]
fn a_damaged_entry_or_a_killed_write_costs_no_other_device() {
    let home = Home::new();
    home.add("a", "pump");
    home.add("b", "pump");
    fs::write(home.path("home/fleet/a.json"), "{\"format\": 1, \"id").unwrap();
    fs::write(home.path("home/fleet/.staging"), "{\"form").unwrap();
    let lab = home.open();

    let stopped: Vec<_> = lab
        .estop_all("test")
        .iter()
        .map(|it| it.report.stopped)
        .collect();

    assert_eq!(stopped, [false, true]);
    assert!(
        lab.card("a")
            .unwrap_err()
            .to_string()
            .contains("remove `a`, and add it again")
    );
    lab.fleet().set_location("b", Some("bay 1")).unwrap();
    lab.fleet().remove("a").unwrap();
    assert_eq!(lab.ids().unwrap(), ["b"]);
}

#[test]
fn a_removed_device_takes_no_effect_but_still_stops() {
    let home = Home::new();
    home.add("pump", "pump");
    let lab = home.open();
    let pump = lab.device("pump").unwrap();

    lab.fleet().remove("pump").unwrap();

    assert!(
        pump.control()
            .unwrap()
            .write_named("rate", 1)
            .run()
            .is_err()
    );
    assert!(home.open().estop("pump", "test").unwrap().report.stopped);
}

#[test]
fn the_stored_entry_is_read_and_written_back_as_it_is() {
    let stored = include_str!("../../../tests/stored/lab/fleet/pump-01.json");
    let home = Home::new();
    let file = home.path("home/fleet/pump-01.json");
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(&file, stored).unwrap();
    let lab = home.open();

    let entry = lab.fleet().set_location("pump-01", Some("bay 3")).unwrap();

    assert_eq!(entry.card()["class"], "pump");
    assert!(entry.package.unwrap().files.contains_key("descriptor.yaml"));
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!(parse(&fs::read_to_string(&file).unwrap()), parse(stored));
    tamper(&file, "\"format\": 1", "\"format\": 2");
    assert!(
        lab.card("pump-01")
            .unwrap_err()
            .to_string()
            .ends_with("update mhp")
    );
}

#[test]
fn a_changed_overlay_is_refused_and_shown_and_a_stop_uses_the_accepted_one() {
    let home = Home::new();
    let overlay = home.path("site.yaml");
    fs::write(
        &overlay,
        "devices:\n  sim-pump:\n    rate:\n      value: {max: 5}\n",
    )
    .unwrap();
    home.add("pump", &format!("pump --overlay {}", overlay.display()));
    home.open().device("pump").unwrap();

    tamper(&overlay, "max: 5", "max: 9");
    let lab = home.open();
    assert_eq!(lab.device("pump").unwrap_err().kind(), ErrorKind::Forbidden);
    let reload = lab.fleet().reload("pump").unwrap();
    assert_eq!(
        reload.to_string(),
        "changed .overlay\n  -4       value: {max: 5}\n  +4       value: {max: 9}\n"
    );
    reload.accept().unwrap();
    let pump = lab.device("pump").unwrap();
    pump.control()
        .unwrap()
        .write_named("rate", 8)
        .run()
        .unwrap();

    lab.release("pump");
    fs::remove_file(&overlay).unwrap();
    assert!(lab.estop("pump", "test").unwrap().report.stopped);
}
