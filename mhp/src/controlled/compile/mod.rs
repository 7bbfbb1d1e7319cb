//! Checks a declaration, once.

mod commands;
mod shapes;
mod tools;

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::Deref;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::paths::shape_at;
use super::{ConstantCall, Declaration, Lines, Output, Reading, ToolSpec, envelope};
use crate::codec::{did_you_mean, json};
use crate::shape::Shape;

const MOST_CITED_LINES: u32 = 200;
const MOST_BYTES: usize = 1 << 20;

/// A [`Declaration`] that has passed every check, and can no longer change. It derefs to that.
#[derive(Clone, Debug, Serialize)]
pub struct Contract(Arc<Declaration>);

/// Every problem of a declaration. Each names its place, its cause and its fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.join("\n"))]
pub struct DeclarationError(pub Vec<String>);

type Checked<T = ()> = Result<T, String>;

impl Deref for Contract {
    type Target = Declaration;

    fn deref(&self) -> &Declaration {
        &self.0
    }
}

impl Declaration {
    /// Checks the whole declaration. Nothing is sent or started.
    pub fn compile(self) -> Result<Contract, DeclarationError> {
        let mut checks = vec![
            ("the declaration".to_owned(), self.check_bounds()),
            ("the source".to_owned(), self.check_source()),
            ("the stop".to_owned(), self.check_safety()),
        ];
        let tools = self.tools.iter();
        checks.extend(tools.map(|it| (format!("tool `{}`", it.name), self.check_tool(it))));
        let commands = self.commands.iter();
        checks
            .extend(commands.map(|it| (format!("command `{}`", it.name), self.check_command(it))));
        checks.extend(self.reads.iter().map(|(name, reading)| {
            let checked = check_name(name).and(self.reading_shape(reading).map(drop));
            (format!("read `{name}`"), checked)
        }));
        let problem = |(place, checked): (_, Checked)| Some(format!("{place}: {}", checked.err()?));
        let problems: Vec<_> = checks.into_iter().filter_map(problem).collect();
        match problems.is_empty() {
            true => Ok(Contract(Arc::new(self))),
            false => Err(DeclarationError(problems)),
        }
    }

    /// The tool of this name.
    pub(crate) fn tool_named(&self, name: &str) -> Option<&ToolSpec> {
        self.tools.iter().find(|tool| tool.name == name)
    }

    pub(super) fn declared(&self, name: &str) -> Checked<&ToolSpec> {
        self.tool_named(name).ok_or_else(|| {
            let hint = did_you_mean(name, self.tools.iter().map(|tool| tool.name.as_str()));
            format!("no tool `{name}` is declared; {hint}")
        })
    }

    pub(super) fn reading_shape(&self, reading: &Reading) -> Checked<&Shape> {
        let Reading { tool: name, path } = reading;
        let tool = self.declared(name)?;
        let needs_nothing = tool.input.fields().iter().all(|field| !field.required);
        match &tool.output {
            Output::Json { schema, .. }
                if !tool.effectful && needs_nothing && tool.prerequisite.is_none() =>
            {
                result_shape(schema, path)
            }
            _ => Err(format!(
                "`{name}` cannot be observed; use a read-only JSON tool that has no required \
                 argument and no prerequisite"
            )),
        }
    }

    fn check_bounds(&self) -> Checked {
        within("the number of tools", self.tools.len(), 1, 64)?;
        within("the number of commands", self.commands.len(), 1, 256)?;
        within("the number of reads", self.reads.len(), 0, 64)?;
        within("`request_timeout_ms`", self.request_timeout_ms, 1, 60_000)?;
        within("`stop_timeout_ms`", self.stop_timeout_ms, 1, 10_000)?;
        let most = envelope::BOUNDS.max_bytes;
        within("`max_message_bytes`", self.max_message_bytes, 1, most)?;
        within("its size in bytes", json::size(self), 1, MOST_BYTES)?;
        check_name(&self.class)?;
        check_name(&self.owner)?;
        distinct("tool", self.tools.iter().map(|it| &it.name))?;
        distinct("command", self.commands.iter().map(|it| &it.name))?;
        let schemas = self.tools.iter().map(|it| it.input.json_schema());
        let listed: Value = schemas.map(|it| json!({"inputSchema": it})).collect();
        envelope::check(&json!({"result": {"tools": listed}}))
            .map_err(|why| format!("no discovery could list its tools: {why}"))
    }

    fn check_source(&self) -> Checked {
        let source = &self.source;
        for (name, text, digits) in [
            ("commit", &source.commit, 40),
            ("sha256", &source.sha256, 64),
        ] {
            let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
            if text.len() != digits || !text.bytes().all(is_digit) {
                return Err(format!(
                    "`{name}` must be {digits} lowercase hexadecimal digits"
                ));
            }
        }
        let is_step = |step: &str| !matches!(step, "" | "." | "..") && !step.contains(['\\', ':']);
        if !source.path.split('/').all(is_step) {
            return Err("`path` must be a plain path inside the repository".into());
        }
        check_name(&source.receiver)
    }

    fn check_safety(&self) -> Checked {
        let Some(safety) = &self.safety else {
            return Ok(());
        };
        self.check_constant_call(&safety.command)?;
        check_literal(
            "equals",
            self.reading_shape(&safety.observe)?,
            &safety.equals,
        )
    }

    fn check_constant_call(&self, call: &ConstantCall) -> Checked {
        let tool = self.declared(&call.tool)?;
        if !tool.effectful || tool.prerequisite.is_some() {
            let name = &tool.name;
            return Err(format!(
                "`{name}` must be effectful, and have no prerequisite"
            ));
        }
        check_literal("arguments", &tool.input, &call.arguments.clone().into())
    }
}

impl ToolSpec {
    /// An argument of a call, or else its default.
    pub(super) fn argument<'a>(&'a self, given: &'a Map<String, Value>, name: &str) -> &'a Value {
        (given.get(name).or(self.defaults.get(name))).unwrap_or(&Value::Null)
    }
}

fn result_shape<'a>(schema: &'a Shape, path: &str) -> Checked<&'a Shape> {
    shape_at(schema, path).ok_or_else(|| format!("the result has no `{path}`; correct the path"))
}

fn check_literal(name: &str, shape: &Shape, value: &Value) -> Checked {
    envelope::check(value)?;
    shape.check(name, value).map_err(|why| why.to_string())
}

fn check_lines(lines: Lines) -> Checked {
    match lines.last.checked_sub(lines.first) {
        Some(..MOST_CITED_LINES) if lines.first > 0 => Ok(()),
        _ => Err(format!(
            "it cites lines {lines}; cite 1 to {MOST_CITED_LINES} lines, counted from 1"
        )),
    }
}

fn check_name(name: &str) -> Checked {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if !(1..=64).contains(&name.len()) || !name.bytes().all(is_plain) {
        let name = json::excerpt(name);
        return Err(format!(
            "`{name}` is no name; use 1 to 64 letters, digits, `_` and `-`"
        ));
    }
    Ok(())
}

fn within<T: PartialOrd + Display>(what: &str, value: T, least: T, most: T) -> Checked {
    if value < least || value > most {
        return Err(format!(
            "{what} is {value}; it must be from {least} to {most}"
        ));
    }
    Ok(())
}

fn distinct<'a>(kind: &str, mut names: impl Iterator<Item = &'a String>) -> Checked {
    let mut seen = HashSet::new();
    match names.find(|name| !seen.insert(*name)) {
        Some(name) => Err(format!("the {kind} `{name}` appears twice; keep one")),
        None => Ok(()),
    }
}
