//! A finite tool contract as plain data.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::driver::{Approval, Risk};
use crate::shape::Shape;

/// Everything that a controlled client may ask of its peer, and what it must get back.
///
/// Its methods fill it in from typed [`Tool`](super::Tool)s, and [`compile`](Self::compile) checks
/// it. It serializes with each shape as JSON Schema. A *path* is field names joined by dots.
///
/// ```
/// use mhp::controlled::{CommandKey, Declaration, Effectful, Inline, ReadOnly, Text, Tool};
/// # use mhp::controlled::SourcePin;
/// # let (commit, sha256) = ("a".repeat(40), "b".repeat(64));
/// # let source = SourcePin { path: "server.py".into(), commit, sha256, receiver: "mcp".into() };
///
/// #[derive(mhp::Schema)]
/// struct Shutter {
///     open: bool,
/// }
///
/// const SET: Tool<Shutter, Text, Effectful> = Tool::new("set_shutter", 4..=9);
/// const GET: Tool<(), Inline<Shutter>, ReadOnly> = Tool::new("get_shutter", 12..=15);
///
/// let mut shutter = Declaration::new("shutter", "optics", source);
/// shutter.tool(SET).success_prefixes(["Shutter is"]);
/// shutter.tool(GET);
/// shutter.command(CommandKey::<Shutter, String>::new("set"), SET);
/// shutter.command(CommandKey::<(), Shutter>::new("get"), GET);
/// shutter.stop(SET.with([("open", false)]), GET.at("open"), false);
/// assert_eq!(shutter.compile()?.commands.len(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Declaration {
    /// The device's class.
    pub class: String,
    /// The `<owner>` of each command's `x-cap.<owner>.<name>.v1` id.
    pub owner: String,
    /// The one file that every citation is into.
    pub source: SourcePin,
    /// From 1 to 64 tools. Discovery must list exactly these.
    pub tools: Vec<ToolSpec>,
    /// The device's actions: at least one for each tool, and at most 256.
    pub commands: Vec<CommandSpec>,
    /// The device's signals, by name: at most 64.
    pub reads: BTreeMap<String, Reading>,
    /// The stop. Without one, no stop is ever proved.
    pub safety: Option<Safety>,
    /// For one request; a whole command gets twice this. 1,000 by default, and 60,000 at most.
    pub request_timeout_ms: u64,
    /// For a whole stop. 1,000 by default, and 10,000 at most.
    pub stop_timeout_ms: u64,
    /// For one request or response. 16 MiB by default and at most.
    pub max_message_bytes: usize,
}

/// One exact source file of the upstream server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourcePin {
    /// Its path in its repository.
    pub path: String,
    /// The commit, as 40 hexadecimal digits.
    pub commit: String,
    /// The SHA-256 of its bytes, as 64 hexadecimal digits.
    pub sha256: String,
    /// The name before `.tool()` in its decorators.
    pub receiver: String,
}

/// At most 200 lines of the pinned source, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Lines {
    /// The first.
    pub first: u32,
    /// The last, which is included.
    pub last: u32,
}

/// One remote tool.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolSpec {
    /// Its name on the wire.
    pub name: String,
    /// Where the source defines it.
    pub lines: Lines,
    /// It may change the instrument. Nothing that the peer says overrides this.
    pub effectful: bool,
    /// Its arguments. Discovery must give exactly this shape's JSON Schema.
    #[serde(serialize_with = "as_json_schema")]
    pub input: Shape,
    /// The literal default of each optional argument. They are used in checks, and never sent.
    pub defaults: Map<String, Value>,
    /// What it gives.
    pub output: Output,
    /// The most bytes of its text, or of its PNG.
    pub max_bytes: usize,
    /// Text that starts with one of these is an error, whatever `isError` says.
    pub error_prefixes: Vec<String>,
    /// Arguments that its result must repeat, under the same names.
    pub echoes: Vec<String>,
    /// What must be read just before it is called.
    pub prerequisite: Option<Prerequisite>,
}

/// A tool's complete result.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Output {
    /// Text, given inline.
    Text {
        /// If there are any, the text must start with one.
        success_prefixes: Vec<String>,
    },
    /// A PNG, given as an `image_ref`.
    Png {
        /// The most pixels.
        max_pixels: u64,
    },
    /// JSON in a text block.
    Json {
        /// Its shape.
        #[serde(serialize_with = "as_json_schema")]
        schema: Box<Shape>,
        /// It is given as an `artifact_ref`, and not inline.
        artifact: bool,
        /// For the path of an array, the path of its length.
        array_counts: BTreeMap<String, String>,
        /// For a path, the boolean that says whether it is present: an argument, or else a path.
        present_if: BTreeMap<String, String>,
    },
}

/// One value in the result of a read-only tool, called with no arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reading {
    /// The tool.
    pub tool: String,
    /// The value's path.
    pub path: String,
}

/// A fresh reading that must hold before a tool is called. The client never brings it about.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prerequisite {
    /// It applies when this argument, or else its default,
    pub argument: String,
    /// has this value.
    pub when: Value,
    /// What is read.
    pub observe: Reading,
    /// What that must be.
    pub equals: Value,
    /// Where the source requires it.
    pub lines: Lines,
}

/// A call whose arguments are all constants.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConstantCall {
    /// The tool.
    pub tool: String,
    /// Its arguments.
    pub arguments: Map<String, Value>,
}

/// The two calls of the protective lane.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Safety {
    /// The call that stops the instrument. It must be safe to repeat.
    pub command: ConstantCall,
    /// What is read after it.
    pub observe: Reading,
    /// What that is once the instrument has stopped.
    pub equals: Value,
}

/// An action, and the one tool that it calls.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CommandSpec {
    /// The action's name.
    pub name: String,
    /// Prose for the agent.
    pub notes: Option<String>,
    /// The tool.
    pub tool: String,
    /// The action's parameters.
    #[serde(serialize_with = "as_json_schema")]
    pub input: Shape,
    /// How they become the tool's arguments.
    pub route: Route,
    /// It takes more than seconds.
    pub long: bool,
    /// It can be cancelled.
    pub cancellable: bool,
    /// Whether a person must confirm it.
    pub approval: Approval,
    /// Its worst plausible harm.
    pub risk: Risk,
}

/// How an action's parameters become its tool's arguments. One that is left out stays out.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Route {
    /// As they are.
    Unchanged,
    /// Through one map.
    Mapped(ArgumentMap),
    /// Through the map that a reading picks.
    Selected(Selection),
}

/// For each argument that is sent, where its value comes from.
pub type ArgumentMap = BTreeMap<String, Argument>;

/// Where an argument's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Argument {
    /// This literal.
    Const(Value),
    /// The action's parameter of this name.
    Input(String),
}

/// One constant preparation and one reading, which picks a map.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Selection {
    /// Called first.
    pub prepare: ConstantCall,
    /// Read next. It is a string.
    pub observe: Reading,
    /// From one to eight maps, by the string that picks each.
    pub maps: BTreeMap<String, ArgumentMap>,
    /// Where the source does the same.
    pub lines: Lines,
}

impl Argument {
    /// A literal.
    pub fn constant(value: impl Into<Value>) -> Self {
        Self::Const(value.into())
    }

    /// The action's parameter of this name.
    pub fn input(parameter: &str) -> Self {
        Self::Input(parameter.into())
    }
}

impl fmt::Display for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

fn as_json_schema<S: Serializer>(shape: &Shape, serializer: S) -> Result<S::Ok, S::Error> {
    shape.json_schema().serialize(serializer)
}
