//! A transport in a private directory of its own.

use std::fs::{self, Permissions};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use libtest_mimic::Trial;
use mhp::controlled::stdio::{OwnedStdioTransport, StdioBudget};
use mhp::controlled::{Lane, Method, Peer, Request, Unanswered};
use mhp_fixtures::rigol::Scenario;
use serde_json::Value;
use tempfile::TempDir;

use crate::puppet::{self, Act, WELCOME, say};

const PATIENCE: Duration = Duration::from_secs(30);

pub type Outcome = Result<Value, Unanswered>;

pub struct Rig {
    pub transport: OwnedStdioTransport,
    pub directory: TempDir,
}

impl Rig {
    /// The child is the fake scope.
    pub fn scope(scenario: &Scenario) -> Self {
        let rig = Self::new(StdioBudget::default());
        scenario.save(&rig.directory).unwrap();
        rig
    }

    pub fn new(budget: StdioBudget) -> Self {
        let directory = private_directory();
        Self {
            transport: OwnedStdioTransport::new(&directory, budget).unwrap(),
            directory,
        }
    }

    /// The child shakes hands, and then follows `acts`.
    pub fn puppet(acts: &[Act]) -> Self {
        Self::new(StdioBudget::default()).greeting(acts)
    }

    pub fn greeting(self, acts: &[Act]) -> Self {
        self.script(&[&[Act::Read, say(WELCOME), Act::Read], acts].concat())
    }

    pub fn script(self, acts: &[Act]) -> Self {
        fs::write(self.path(puppet::SCRIPT), serde_json::to_vec(acts).unwrap()).unwrap();
        self
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.directory.path().join(file)
    }

    pub fn touch(&self, file: &str) {
        fs::write(self.path(file), "").unwrap();
    }

    pub fn await_file(&self, file: &str) {
        until(|| self.path(file).exists());
    }

    pub fn ask(&self) -> Outcome {
        self.exchange(&list(Lane::Ordinary))
    }

    /// Closes the transport, and returns every frame that the puppet read.
    pub fn received(&self) -> Vec<Value> {
        self.close();
        until(|| self.is_released());
        let text = fs::read_to_string(self.path(puppet::RECEIVED)).unwrap();
        text.lines().map(|line| line.parse().unwrap()).collect()
    }

    pub fn methods(&self) -> Vec<Value> {
        let method = |mut frame: Value| frame["method"].take();
        self.received().into_iter().map(method).collect()
    }

    /// Waits for a loss that names `cause`, and checks that it is for good.
    #[track_caller]
    pub fn assert_fenced(&self, cause: &str) {
        until(|| self.loss().is_some());
        let loss = self.loss().unwrap();
        assert!(loss.contains(cause), "{loss}");
        until(|| self.is_released());
        let child = self.child_id();
        for lane in [Lane::Ordinary, Lane::Protective] {
            assert_not_sent(self.exchange(&list(lane)), &loss);
        }
        assert_eq!(self.while_live(&mut || panic!("committed")), Err(loss));
        assert_eq!(self.child_id(), child);
    }
}

impl Deref for Rig {
    type Target = OwnedStdioTransport;

    fn deref(&self) -> &OwnedStdioTransport {
        &self.transport
    }
}

pub fn private_directory() -> TempDir {
    let private = Permissions::from_mode(0o700);
    let directory = tempfile::Builder::new().permissions(private).tempdir();
    directory.unwrap()
}

pub fn budget(lower: impl FnOnce(&mut StdioBudget)) -> StdioBudget {
    let mut budget = StdioBudget::default();
    lower(&mut budget);
    budget
}

pub fn list(lane: Lane) -> Request {
    Request::new(Method::ListTools, lane, PATIENCE)
}

pub fn call(lane: Lane, name: &str, arguments: Value) -> Request {
    let (name, arguments) = (name.into(), serde_json::from_value(arguments).unwrap());
    Request::new(Method::CallTool { name, arguments }, lane, PATIENCE)
}

pub fn is_running(process: impl std::fmt::Display) -> bool {
    fs::exists(format!("/proc/{process}")).unwrap()
}

#[track_caller]
pub fn until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "the condition never held");
        thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
pub fn assert_not_sent(outcome: Outcome, cause: &str) {
    let fits = matches!(&outcome, Err(Unanswered::NotSent(why)) if why.contains(cause));
    assert!(fits, "{outcome:?}");
}

#[track_caller]
pub fn assert_unknown(outcome: Outcome, cause: &str) {
    let fits = matches!(&outcome, Err(Unanswered::Unknown(why)) if why.contains(cause));
    assert!(fits, "{:?}", outcome.err());
}

pub fn trial(module: &str, name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    let module = module.trim_start_matches("stdio::");
    Trial::test(format!("{module}::{name}"), || {
        test();
        Ok(())
    })
}
