//! The fixture over its fake server.

use std::sync::Arc;

use mhp::controlled::{Bridge, Declaration, Lane, Method};
use mhp::{DeviceState, Outcome};
use mhp_fixtures::rigol::{FakeServer, Scenario, Step};
use serde_json::{Value, json};

use crate::support::{self, Scope, assert_says, ends_as, wait_until};

pub struct Rig {
    pub scope: Scope,
    pub server: FakeServer,
    pub bridge: Bridge,
}

pub fn once(on: &str, steps: impl Into<Vec<Step>>) -> Scenario {
    Scenario::default().once(on, steps)
}

pub fn set(pointer: &str, value: impl Into<Value>) -> Step {
    Step::Set(pointer.into(), value.into())
}

pub fn set_in_text(pointer: &str, value: impl Into<Value>) -> Step {
    Step::SetInText(pointer.into(), value.into())
}

pub fn run() -> Value {
    json!({"action": "run"})
}

/// Checks that a spoilt reply to a read-only `action` fails it for `cause`, and latches nothing.
#[track_caller]
pub fn assert_refused(action: &str, step: Step, cause: &str) {
    let rig = Rig::new(once(action, [step]));
    assert_says(
        ends_as(Outcome::Failed, &rig.scope, action, json!({})),
        cause,
    );
    assert_eq!(rig.state(), DeviceState::Idle);
}

impl Rig {
    pub fn healthy() -> Self {
        Self::new(Scenario::default())
    }

    pub fn new(scenario: Scenario) -> Self {
        Self::with(scenario, |_| {})
    }

    pub fn with(scenario: Scenario, change: impl FnOnce(&mut Declaration)) -> Self {
        let server = FakeServer::new(scenario);
        let bridge = Bridge::new(Arc::new(server.clone()));
        Self {
            scope: support::start(&bridge, change),
            server,
            bridge,
        }
    }

    /// The tools called on `lane` so far, with their arguments.
    pub fn calls(&self, lane: Lane) -> Vec<(String, Value)> {
        let requests = self.server.requests().into_iter();
        (requests.filter(|it| it.lane == lane))
            .filter_map(|it| match it.method {
                Method::CallTool { name, arguments } => Some((name, arguments.into())),
                Method::ListTools => None,
            })
            .collect()
    }

    pub fn tools(&self, lane: Lane) -> Vec<String> {
        self.calls(lane).into_iter().map(|call| call.0).collect()
    }

    pub fn last_arguments(&self) -> Value {
        self.calls(Lane::Ordinary).pop().unwrap().1
    }

    pub fn state(&self) -> DeviceState {
        self.scope.status().unwrap().state
    }

    pub fn has_proof(&self) -> bool {
        support::has_proof(&self.scope)
    }

    #[track_caller]
    pub fn await_held(&self) {
        wait_until(|| self.server.held() == 1);
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.server.release();
    }
}
