//! A script's text, before it is run.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rhai::{AST, Engine, Scope};

use super::{Cause, Failure, Script};
use crate::codec::json::excerpt;

const MOST_BYTES: usize = 256 << 10;

const NOT_PYTHON: &str = "this is Python, and mhp runs only Rhai. Write it like this: \
    `let pump = lab[\"pump-01\"]; pump.write(\"rate\", 2.5); \
    let done = pump.invoke(\"dispense\", #{volume: 1.0}); print(done);`";

pub(super) fn read(file: &Path) -> Result<String, Failure> {
    let mut bytes = Vec::new();
    let read =
        File::open(file).and_then(|it| it.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes));
    let cannot = |why: String| invalid(format!("cannot read {}: {why}", file.display()));
    check_size(read.map_err(|why| cannot(why.to_string()))?)?;
    String::from_utf8(bytes).map_err(|_| cannot("it is not UTF-8".into()))
}

/// Finds whatever can be found wrong before the first effect.
pub(super) fn compile(engine: &Engine, script: &Script) -> Result<AST, Failure> {
    let Script { name, source, .. } = script;
    check_size(source.len())?;
    if name.ends_with(".py") {
        return Err(invalid(NOT_PYTHON));
    }
    let mut known = Scope::new();
    known.push("lab", ());
    let ast = (engine.compile_with_scope(&known, source)).map_err(|error| {
        if source.lines().any(is_python) {
            return invalid(NOT_PYTHON);
        }
        Failure {
            line: error.position().line(),
            ..invalid(format!("this is not valid Rhai: {}", error.err_type()))
        }
    })?;
    // A misspelt parameter must not leave the script to run on its default.
    let is_unread = |name: &&String| !source.contains(&format!("\"{name}\""));
    match script.params.keys().find(is_unread) {
        Some(name) => Err(invalid(format!(
            "the script never reads `lab.param(\"{}\")`; correct the name, or leave it out",
            excerpt(name)
        ))),
        None => Ok(ast),
    }
}

fn check_size(bytes: usize) -> Result<(), Failure> {
    if bytes > MOST_BYTES {
        let message = format!("the script is over {MOST_BYTES} bytes; split it");
        return Err(invalid(message));
    }
    Ok(())
}

fn is_python(line: &str) -> bool {
    let line = line.trim();
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    match first {
        "#" | "def" | "from" | "assert" | "try:" => true,
        "import" => !rest.starts_with('"'),
        "if" | "for" | "while" | "with" | "class" => line.ends_with(':'),
        _ => {
            first.starts_with("#!") && line.contains("python")
                || rest.starts_with("= lab[") && !line.ends_with(';')
        }
    }
}

fn invalid(message: impl Into<String>) -> Failure {
    Failure::new(Cause::Invalid, message)
}
