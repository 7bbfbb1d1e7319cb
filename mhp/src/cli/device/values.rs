//! From the words on a command line to JSON.

use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value};

use super::report::Report;
use crate::codec::json::{self, Bounds};

/// Text stays text where `shape` declares a string. Any other word is JSON if it can be.
pub(super) fn value(word: &str, shape: &Value) -> Value {
    match json::parse(word.as_bytes(), &Bounds::WIRE) {
        Ok(value) if shape["type"] != "string" => value,
        _ => word.into(),
    }
}

/// A JSON object, or `@` and the file that holds one.
pub(super) fn object(word: &str) -> Result<Map<String, Value>, Report> {
    let text = match word.strip_prefix('@') {
        Some(file) => &read_file(Path::new(file))?,
        None => word,
    };
    match json::parse(text.as_bytes(), &Bounds::WIRE) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err(Report::usage(format!("`{word}` is no JSON object"))),
        Err(why) => Err(Report::usage(format!(
            "`{word}` is neither JSON nor @FILE with JSON in it: {why}"
        ))),
    }
}

/// `NAME=VALUE` words, each read by the shape of that name.
pub(super) fn pairs(words: &[String], shapes: &Value) -> Result<Map<String, Value>, Report> {
    let mut pairs = Map::new();
    for word in words {
        let Some((name, word)) = word.split_once('=') else {
            return Err(Report::usage(format!("give `{word}` as NAME=VALUE")));
        };
        let earlier = pairs.insert(name.to_owned(), value(word, &shapes[name]));
        if earlier.is_some() {
            return Err(Report::usage(format!("`{name}` is given twice")));
        }
    }
    Ok(pairs)
}

pub(super) fn seconds(word: &str) -> Result<Duration, &'static str> {
    let seconds = word
        .parse()
        .ok()
        .filter(|it| (0.001..=86_400.0).contains(it));
    (seconds.map(Duration::from_secs_f64)).ok_or("give seconds, from 0.001 to 86400")
}

pub(super) fn read_file(file: &Path) -> Result<String, Report> {
    std::fs::read_to_string(file)
        .map_err(|why| Report::usage(format!("cannot read {}: {why}", file.display())))
}
