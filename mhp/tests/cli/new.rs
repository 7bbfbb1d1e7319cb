use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

const SDK: &str = env!("CARGO_MANIFEST_DIR");

fn package(name: &str) -> PathBuf {
    Path::new(SDK).join("tests/cli/packages").join(name)
}

fn new(dir: &Path, flags: &[&str]) -> Output {
    let mut mhp = Command::new(env!("CARGO_BIN_EXE_mhp"));
    mhp.arg("new").arg(dir).args(flags).output().unwrap()
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{out}\n{err}");
    out
}

/// What `mhp new` printed, and the driver that it wrote.
fn generate(dir: &Path, package: &Path) -> (String, String) {
    let said = succeeded(new(dir, &["--from", package.to_str().unwrap()]));
    (said, fs::read_to_string(dir.join("src/main.rs")).unwrap())
}

/// Keeps a command's state in `dir`, and its builds in the target folder that all of them share.
pub fn confine<'a>(command: &'a mut Command, dir: &Path) -> &'a mut Command {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated");
    command.current_dir(dir).env("MHP_HOME", dir.join("home"));
    command
        .env("CARGO_TARGET_DIR", target)
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
}

fn cargo(dir: &Path, args: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    confine(&mut cargo, dir).args(args.split(' '));
    cargo
}

#[track_caller]
fn assert_is_sound(dir: &Path) {
    for args in ["fmt --check", "clippy -q --all-targets -- -D warnings"] {
        succeeded(cargo(dir, args).output().unwrap());
    }
    let tested = succeeded(cargo(dir, "test -q -- --nocapture").output().unwrap());
    assert!(tested.contains("1 passed; 0 failed"), "{tested}");
    println!("{}: {tested}", dir.display());
}

#[test]
fn commands_become_templates_and_the_package_is_copied() {
    let folder = tempfile::tempdir().unwrap();
    let (said, driver) = generate(folder.path(), &package("supply"));
    for part in [
        r#"link = Scpi"#,
        r#"min = 0, max = 30"#,
        r#"command = "VOLT {:.3}""#,
        r#""1" | "shut" => Ok(true)"#,
    ] {
        assert!(driver.contains(part), "{part} is not in {driver}");
    }
    assert!(
        said.contains(r#"`sync` is "*IDN?""#) && said.contains("Nothing observes the stop"),
        "{said}"
    );
    let descriptor = |dir: PathBuf| fs::read(dir.join("descriptor.yaml")).unwrap();
    assert_eq!(
        descriptor(folder.path().join("package")),
        descriptor(package("supply"))
    );
}

#[test]
fn what_has_no_command_is_listed_for_the_author() {
    let folder = tempfile::tempdir().unwrap();
    let (said, driver) = generate(folder.path(), &package("awkward"));
    let listed: Vec<_> = said
        .lines()
        .filter_map(|line| line.strip_prefix("- Write `")?.split('`').next())
        .collect();
    assert_eq!(
        listed,
        ["read_undeclared", "write_unsent", "run_into_position"]
    );
    assert_eq!(driver.matches("Fault::not_implemented()").count(), 3);
    assert!(said.contains(r#"`sync` is "FW""#), "{said}");
}

#[test]
fn a_handshake_and_fields_are_written_out_and_nothing_is_guessed() {
    let folder = tempfile::tempdir().unwrap();
    let (said, driver) = generate(folder.path(), &package("meter"));
    for part in [
        "link = Line<Enquiry>",
        r#"query = "FLO", reply = "{_},{},{..}""#,
        r#"if value { "2" } else { "1" }"#,
    ] {
        assert!(driver.contains(part), "{part} is not in {driver}");
    }
    for stub in ["Write `read_drift`", "Write `write_lamp`"] {
        assert!(said.contains(stub), "{said}");
    }
    assert!(!said.contains("ignores"), "{said}");
}

#[test]
fn a_namur_instrument_is_kept_in_step_by_its_name() {
    let folder = tempfile::tempdir().unwrap();
    let plate = folder.path().join("plate");
    fs::create_dir(&plate).unwrap();
    fs::copy(package("meter/DEVICE.md"), plate.join("DEVICE.md")).unwrap();
    let descriptor = "signals: [{name: level, type: number}]\nserial: {read: {level: IN_PV_1}}";
    fs::write(plate.join("descriptor.yaml"), descriptor).unwrap();
    let (_, driver) = generate(&folder.path().join("driver"), &plate);
    assert!(driver.contains(r#"sync = "IN_NAME""#), "{driver}");
}

#[test]
fn nothing_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("Cargo.toml"), "mine").unwrap();
    let refusal = new(folder.path(), &[]);
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("not an empty folder"));
    assert_eq!(
        fs::read_to_string(folder.path().join("Cargo.toml")).unwrap(),
        "mine"
    );
}

#[test]
fn a_bad_package_or_sdk_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (dir, empty) = (
        folder.path().join("driver"),
        folder.path().to_str().unwrap(),
    );
    for (flag, cause) in [("--from", "DEVICE.md"), ("--sdk", "no checkout of mhp")] {
        let refusal = new(&dir, &[flag, empty]);
        assert_eq!(refusal.status.code(), Some(1));
        assert!(
            String::from_utf8_lossy(&refusal.stderr).contains(cause),
            "{refusal:?}"
        );
        assert!(!dir.exists());
    }
}

#[test]
fn the_sdk_is_a_path_or_a_url() {
    let folder = tempfile::tempdir().unwrap();
    let workspace = format!("{SDK}/..");
    for (name, sdk, key) in [
        (
            "a",
            "https://example.invalid/mhp.git",
            r#"git = "https://example.invalid/mhp.git""#.to_owned(),
        ),
        ("b", &workspace, format!("path = {SDK:?}")),
    ] {
        let dir = folder.path().join(name);
        succeeded(new(&dir, &["--sdk", sdk]));
        assert!(
            fs::read_to_string(dir.join("Cargo.toml"))
                .unwrap()
                .contains(&key)
        );
    }
}

#[test]
#[ignore = "builds crates"]
fn the_starter_and_awkward_packages_give_sound_crates() {
    let folder = tempfile::tempdir().unwrap();
    let (starter, awkward) = (folder.path().join("2 Heaters"), folder.path().join("test"));
    succeeded(new(&starter, &[]));
    assert_is_sound(&starter);
    generate(&awkward, &package("awkward"));
    assert_is_sound(&awkward);
    let meter = folder.path().join("meter");
    generate(&meter, &package("meter"));
    assert_is_sound(&meter);
}

#[test]
#[ignore = "builds crates, and needs MHP_SHARED"]
fn every_package_of_the_corpus_gives_a_sound_crate() {
    let corpus =
        PathBuf::from(std::env::var_os("MHP_SHARED").expect("set MHP_SHARED")).join("corpus");
    let packages = fs::read_dir(corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let packages: Vec<_> = packages.filter(|path| path.is_dir()).collect();
    assert!(!packages.is_empty());
    let folder = tempfile::tempdir().unwrap();
    for package in packages {
        let dir = folder.path().join(package.file_name().unwrap());
        generate(&dir, &package);
        assert_is_sound(&dir);
    }
}

#[test]
#[ignore = "builds a crate"]
fn a_generated_driver_operates_its_instrument_unedited() {
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("supply");
    generate(&dir, &package("supply"));
    assert_is_sound(&dir);

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let run = format!("run -q -- --link tcp://{}", listener.local_addr().unwrap());
    let instrument = std::thread::spawn(move || {
        let (mut socket, _) = listener.accept().unwrap();
        let mut commands = Vec::new();
        for line in BufReader::new(socket.try_clone().unwrap())
            .lines()
            .map_while(Result::ok)
        {
            match &*line {
                "*IDN?" => writeln!(socket, "ACME,PS30").unwrap(),
                "SYST:ERR?" => writeln!(socket, "0,\"No error\"").unwrap(),
                "SYST:COV?" => writeln!(socket, "Shut").unwrap(),
                "MEAS:VOLT?" => writeln!(socket, "+1.25E+01").unwrap(),
                _ => commands.push(line),
            }
        }
        commands
    });
    let calls = [
        ("settings/write", json!({"name": "volts", "value": 12.5})),
        ("settings/write", json!({"name": "volts", "value": 31})),
        ("signals/read", json!({"names": ["volts"]})),
    ];
    let script = calls.iter().zip(1..).map(|((method, params), id)| {
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string() + "\n"
    });
    fs::write(dir.join("script"), script.collect::<String>()).unwrap();
    let script = Stdio::from(fs::File::open(dir.join("script")).unwrap());
    let said = succeeded(cargo(&dir, &run).stdin(script).output().unwrap());
    let frames = said
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let replies: Vec<_> = frames.filter(|frame| frame["id"].is_number()).collect();
    assert_eq!(replies[1]["error"]["code"], -32010, "{said}");
    assert_eq!(replies[2]["result"]["values"]["volts"], 12.5, "{said}");
    assert_eq!(instrument.join().unwrap(), ["VOLT 12.500"]);
}
