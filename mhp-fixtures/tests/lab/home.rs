//! A lab's home in a scratch folder, and targets to put in it.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use mhp::client::{Device, Untyped};
use mhp::lab::Lab;
use mhp::lab::fleet::Candidate;
use mhp::lab::log::{Fact, Log};
use mhp_fixtures::PackageFiles;
use serde_json::json;
use tempfile::TempDir;

pub const SIM: &str = env!("CARGO_BIN_EXE_mhp-sim");

pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn builder(&self) -> mhp::lab::Builder {
        Lab::builder().home(self.path("home")).name("test")
    }

    pub fn open(&self) -> Lab {
        self.builder().open().unwrap()
    }

    /// A simulator that notes its process id in `<id>.starts`, then runs the shell's `prelude`.
    pub fn target(&self, id: &str, prelude: &str, arguments: &str) -> String {
        let folder = self.0.path().display();
        let script = format!("cd {folder}; echo $$ >> {id}.starts; {prelude}\nexec \"$@\"");
        format!("stdio:sh -c '{script}' sh {SIM} {arguments}")
    }

    pub fn add(&self, id: &str, arguments: &str) {
        self.add_target(id, &self.target(id, "", arguments));
    }

    pub fn add_target(&self, id: &str, target: &str) {
        self.open()
            .fleet()
            .add(Candidate::new(target).id(id))
            .unwrap();
        _ = fs::remove_file(self.path(&format!("{id}.starts")));
    }

    /// Adds an instrument that is served from a package folder of the same name.
    pub fn add_package(&self, instrument: &str, files: PackageFiles) -> PathBuf {
        let folder = self.path(instrument);
        files.unpack(&folder).unwrap();
        self.add(
            instrument,
            &format!("{instrument} --package {}", folder.display()),
        );
        folder
    }

    /// The process ids of the device's program, since it was added.
    pub fn starts(&self, id: &str) -> Vec<String> {
        let noted = fs::read_to_string(self.path(&format!("{id}.starts"))).unwrap_or_default();
        noted.lines().map(str::to_owned).collect()
    }
}

/// Starts a dose that lasts for minutes at `--speed 1`, and gives its job's id.
pub fn start_long_dose(pump: &Device<Untyped>) -> String {
    let dose = pump
        .control()
        .unwrap()
        .invoke_named("dispense", json!({"volume": 10}));
    let (_, job) = dose.issue().unwrap().detach().unwrap();
    until(|| pump.read_named("running").unwrap() == true);
    job.to_string()
}

pub fn log_of(lab: &Lab) -> Log {
    lab.runs().read(lab.run_id().unwrap()).unwrap()
}

/// Each fact but the signals, as it displays.
pub fn story(log: &Log) -> Vec<String> {
    let facts = log.entries.iter().map(|entry| &entry.fact);
    facts
        .filter(|it| !matches!(it, Fact::Signals { .. }))
        .map(Fact::to_string)
        .collect()
}

pub fn until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to hold");
        std::thread::sleep(Duration::from_millis(5));
    }
}
