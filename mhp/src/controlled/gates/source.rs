//! G7, on the source: a declaration says of its Python file only what that file says.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Disagreements;
use super::python::{self, Function, Parameter, Registration};
use crate::codec::json::{self, Bounds, excerpt};
use crate::codec::{canonical, did_you_mean};
use crate::controlled::Contract;
use crate::shape::is_among;

/// The largest source file that is parsed.
pub(crate) const MOST_SOURCE_BYTES: usize = 1 << 20;

/// What a declaration says of its source. It is read from the declaration's JSON, so the program
/// that checks it needs none of the driver's code.
///
/// ```
/// use mhp::controlled::gates::Claims;
///
/// let contract = mhp_fixtures::rigol::Rigol::declaration().compile()?;
/// let claims = Claims::of(&contract);
/// let edited = b"print('not the pinned file')";
/// assert!(claims.check_source(&contract.source.commit, edited).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
pub struct Claims {
    source: Pin,
    tools: Vec<Tool>,
    commands: Vec<Command>,
}

#[derive(Clone, Debug, Deserialize)]
struct Pin {
    path: String,
    commit: String,
    sha256: String,
    receiver: String,
}

#[derive(Clone, Debug, Deserialize)]
struct Tool {
    name: String,
    lines: Span,
    effectful: bool,
    input: Value,
    defaults: Map<String, Value>,
    prerequisite: Option<Cited>,
}

#[derive(Clone, Debug, Deserialize)]
struct Command {
    name: String,
    tool: String,
    input: Value,
    route: Route,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Route {
    Unchanged,
    Mapped(serde::de::IgnoredAny),
    Selected(Cited),
}

#[derive(Clone, Debug, Deserialize)]
struct Cited {
    lines: Span,
}

#[derive(Clone, Copy, Debug, Deserialize)]
struct Span {
    first: u32,
    last: u32,
}

impl Span {
    fn is_within(self, first: u32, last: u32) -> bool {
        first <= self.first && self.first <= self.last && self.last <= last
    }
}

impl Claims {
    /// The claims of a compiled declaration.
    pub fn of(contract: &Contract) -> Self {
        Self::deserialize(json!(contract)).expect("a declaration's JSON holds its claims")
    }

    /// The claims of a declaration that was serialized as JSON.
    pub fn from_json(text: &[u8]) -> Result<Self, Disagreements> {
        let unreadable = |why: String| Disagreements::one(format!("it is no declaration: {why}"));
        let value = json::parse(text, &Bounds::WIRE).map_err(|why| unreadable(why.to_string()))?;
        match Self::deserialize(value) {
            Ok(claims) if claims.tools.is_empty() => Err(unreadable("it has no tools".into())),
            read => read.map_err(|why| unreadable(why.to_string())),
        }
    }

    /// The pinned file's path in its repository.
    pub fn path(&self) -> &str {
        &self.source.path
    }

    /// G7: checks the claims against `source`, the bytes that [`path`](Self::path) has at `commit`.
    /// They are parsed, and never run.
    ///
    /// It gives the tools that the file registers and the declaration leaves unexposed.
    pub fn check_source(&self, commit: &str, source: &[u8]) -> Result<Vec<String>, Disagreements> {
        let path = self.path();
        if source.len() > MOST_SOURCE_BYTES {
            let problem = format!("{path}: it is over {MOST_SOURCE_BYTES} bytes, and is not read");
            return Err(Disagreements::one(problem));
        }
        let mut problems = self.check_pin(commit, source);
        let functions = match python::functions(source, &self.source.receiver) {
            Ok(functions) => functions,
            Err(why) => {
                problems.push(format!("{path}: {why}"));
                return Err(Disagreements(problems));
            }
        };
        for tool in &self.tools {
            let found = match self.function_of(tool, &functions) {
                Ok(function) => self.compare(tool, function),
                Err(problem) => vec![problem],
            };
            problems.extend(found.iter().map(|it| format!("tool `{}`: {it}", tool.name)));
        }
        problems.extend(self.check_limit_sources(source));
        Disagreements::none_of(problems)?;

        let is_declared = |name: &String| self.tools.iter().any(|tool| tool.name == *name);
        let tools = (functions.into_iter()).filter(|it| it.registration != Registration::Absent);
        let names = tools.map(|it| it.name);
        Ok(names.filter(|name| !is_declared(name)).collect())
    }

    fn check_pin(&self, commit: &str, source: &[u8]) -> Vec<String> {
        let (pin, sha256) = (&self.source, canonical::sha256_hex(source));
        let facts = [
            ("commit", commit, &pin.commit),
            ("sha256", &sha256, &pin.sha256),
        ];
        let wrong = facts.into_iter().filter(|(_, found, pin)| found != pin);
        let problem = |(key, found, pinned)| {
            format!(
                "{}: its {key} is {found}, and the pin says {pinned}; check out the pinned source, \
                 or review the new one and pin it",
                pin.path
            )
        };
        wrong.map(problem).collect()
    }

    fn function_of<'a>(&self, tool: &Tool, all: &'a [Function]) -> Result<&'a Function, String> {
        let mut named = all.iter().filter(|it| it.name == tool.name);
        let Some(function) = named.next() else {
            let tools = all
                .iter()
                .filter(|it| it.registration == Registration::Literal);
            let hint = did_you_mean(&tool.name, tools.map(|it| it.name.as_str()));
            return Err(format!("the source has no such tool; {hint}"));
        };
        let (at, receiver) = (function.first_line, &self.source.receiver);
        let flaw = match (named.next(), function.registration) {
            (Some(again), _) => format!("is defined again at line {}", again.first_line),
            (None, Registration::Literal) => return Ok(function),
            (None, Registration::Nested) => "is not at the top level".into(),
            (None, Registration::Altered) => "has options or another decorator".into(),
            (None, Registration::Absent) => "is not registered".into(),
        };
        Err(format!(
            "the function at line {at} {flaw}; only one top-level function under a bare \
             `@{receiver}.tool()` can be declared"
        ))
    }

    fn compare(&self, tool: &Tool, function: &Function) -> Vec<String> {
        let mut problems = compare_arguments(tool, &function.parameters);
        if let Some(line) = function.writes_at.filter(|_| !tool.effectful) {
            problems.push(format!(
                "it is read-only, but line {line} calls `.write(`; declare it `Effectful`"
            ));
        }
        let mut cited = vec![("it".to_owned(), tool.lines)];
        cited.extend((tool.prerequisite.iter()).map(|it| ("its prerequisite".into(), it.lines)));
        for command in self.commands.iter().filter(|it| it.tool == tool.name) {
            if let Route::Selected(selection) = &command.route {
                let who = format!("the selection of `{}`", command.name);
                cited.push((who, selection.lines));
            }
        }
        let (start, end) = (function.first_line, function.last_line);
        let stray = cited.iter().filter(|(_, span)| !span.is_within(start, end));
        problems.extend(stray.map(|(who, Span { first, last })| {
            format!("{who} cites lines {first}-{last}; cite within the function, {start}-{end}")
        }));
        problems
    }

    /// A limit may come from anywhere in the file, such as a constant or a shared check.
    fn check_limit_sources(&self, source: &[u8]) -> Vec<String> {
        let lines = source.split_inclusive(|byte| *byte == b'\n').count() as u32;
        let tools = self.tools.iter().map(|it| &it.input);
        let mut unread: Vec<_> = tools
            .chain(self.commands.iter().map(|it| &it.input))
            .collect();
        let mut cited = BTreeSet::new();
        while let Some(schema) = unread.pop() {
            cited.extend(schema["x-source"].as_str());
            unread.extend(schema.as_object().into_iter().flat_map(Map::values));
            unread.extend(schema.as_array().into_iter().flatten());
        }
        let prefix = format!("{}:", self.path());
        let is_stray = |text: &&str| {
            let place = text.strip_prefix(&prefix);
            place.is_some_and(|place| !span(place).is_some_and(|it| it.is_within(1, lines)))
        };
        let problem = |text| format!("a limit cites `{text}`; cite within lines 1-{lines}");
        cited.into_iter().filter(is_stray).map(problem).collect()
    }
}

/// `12` or `12-15`, perhaps before some words.
fn span(place: &str) -> Option<Span> {
    let place = place.split([' ', ',']).next()?;
    let (first, last) = place.split_once('-').unwrap_or((place, place));
    let (first, last) = (first.parse().ok()?, last.parse().ok()?);
    Some(Span { first, last })
}

fn compare_arguments(tool: &Tool, parameters: &[Parameter]) -> Vec<String> {
    let properties = tool.input["properties"].as_object();
    let mut unmatched: BTreeSet<_> = properties.into_iter().flat_map(Map::keys).collect();
    let mut problems = Vec::new();
    for parameter in parameters {
        let (name, theirs) = match parameter {
            Parameter::Required(name) => (name, Ok(None)),
            Parameter::Optional(name, default) => (name, Ok(Some(default))),
            Parameter::Computed(name, expression) => (name, Err(expression)),
            Parameter::Unnamed(text) => {
                let text = excerpt(text);
                problems.push(format!(
                    "it takes `{text}`, which no closed schema describes"
                ));
                continue;
            }
        };
        if !unmatched.remove(name) {
            problems.push(format!("the source also takes `{name}`; declare it"));
            continue;
        }
        let required = tool.input["required"].as_array();
        let is_required = required.is_some_and(|all| all.iter().any(|it| it == name));
        let ours = (!is_required).then(|| tool.defaults.get(name).unwrap_or(&Value::Null));
        let standing = |default: Option<&Value>| match default {
            Some(value) => format!("defaults to {}", excerpt(&value.to_string())),
            None => "is required".to_owned(),
        };
        problems.extend(match (ours, theirs) {
            (None, Ok(None)) => None,
            (Some(ours), Ok(Some(theirs))) if is_same(ours, theirs) => None,
            (_, Err(expression)) => Some(format!(
                "`{name}` defaults to `{expression}`, which is no literal and cannot be declared"
            )),
            (_, Ok(theirs)) => Some(format!(
                "`{name}` {} in the source, and {} in the declaration; follow the source",
                standing(theirs),
                standing(ours)
            )),
        });
    }
    let extra = |name| format!("the source does not take `{name}`; remove it");
    problems.extend(unmatched.into_iter().map(extra));
    problems
}

/// Equality under which `1` is `1.0`, and is not `true`.
fn is_same(ours: &Value, theirs: &Value) -> bool {
    match (ours, theirs) {
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(ours), Value::Object(theirs)) => {
            let matches = |(key, a)| theirs.get::<String>(key).is_some_and(|b| is_same(a, b));
            ours.len() == theirs.len() && ours.iter().all(matches)
        }
        _ => is_among(ours, std::slice::from_ref(theirs)),
    }
}
