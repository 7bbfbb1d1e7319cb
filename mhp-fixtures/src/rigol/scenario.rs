//! What goes wrong with the fake server, as data.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tools::CursorType;

/// How the fake scope starts and how its server misbehaves. The default is a healthy one.
#[derive(Serialize, Deserialize, Clone, Debug, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// The scope has two channels, not four.
    pub two_channels: bool,
    /// The cursor type that the scope has retained.
    pub cursor_type: CursorType,
    /// A stop is acknowledged, and the scope runs on.
    pub ignores_stop: bool,
    /// The first rule that covers a request decides what is done with it.
    pub rules: Vec<Rule>,
}

impl Scenario {
    /// Adds a rule for the first request that names `on`.
    #[must_use]
    pub fn once(self, on: &str, steps: impl Into<Vec<Step>>) -> Self {
        self.after(0, on, steps)
    }

    /// Adds a rule for the request that follows `skip` others that name `on`.
    #[must_use]
    pub fn after(mut self, skip: usize, on: &str, steps: impl Into<Vec<Step>>) -> Self {
        self.rules.push(Rule {
            on: on.into(),
            skip,
            times: Some(1),
            steps: steps.into(),
        });
        self
    }
}

/// Which requests go wrong, and how.
#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// A tool's name, `tools/list`, or for the child `initialize`.
    pub on: String,
    /// How many such requests pass first.
    #[serde(default)]
    pub skip: usize,
    /// How many are covered then; all, if `None`.
    pub times: Option<usize>,
    /// Taken in order. Whatever response they leave is sent at the end.
    pub steps: Vec<Step>,
}

impl Rule {
    pub(super) fn covers(&self, name: &str, earlier: usize) -> bool {
        let within = |nth| self.times.is_none_or(|times| nth < times);
        self.on == name && earlier.checked_sub(self.skip).is_some_and(within)
    }
}

/// One thing done with a request. The tool runs once: at the first step that touches its response,
/// or else at the end.
#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Runs the tool now, so that a later wait delays only the reply.
    Run,
    /// Waits for [`FakeServer::release`](super::FakeServer::release), past any deadline. In a child,
    /// it creates [`HELD_FILE`](Self::HELD_FILE) and waits for that to be removed.
    Hold,
    /// Waits this many milliseconds.
    Delay(u64),
    /// Never replies.
    Lose,
    /// Replies under an id that nobody used.
    WrongId,
    /// Replies with a JSON-RPC error.
    ProtocolError,
    /// Replies with `isError`.
    ToolError,
    /// Replies with this text as a success.
    Text(String),
    /// Sets what a JSON pointer names in the response, such as `/result/structuredContent`.
    Set(String, Value),
    /// Sets what a JSON pointer names in the JSON text of the result, such as `/trigger_status`.
    SetInText(String, Value),
    /// Runs the tool and ends a child with no reply. In this process it only loses the reply.
    Exit,
}

impl Step {
    /// The file in its private directory by which a child shows that it holds a request.
    pub const HELD_FILE: &str = "held";
}
