//! A run as a table.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Entry, Fact, Log};
use crate::codec::calendar::timestamp;

/// Each column's title, and the places in an entry that may fill it.
const COLUMNS: [(&str, &[&str]); 14] = [
    ("seq", &["/seq"]),
    ("time", &["/time"]),
    ("kind", &["/kind"]),
    ("device", &["/device"]),
    ("operation", &["/operation"]),
    ("name", &["/name"]),
    ("value", &["/input", "/result", "/value"]),
    ("effect", &["/effect"]),
    ("outcome", &["/outcome"]),
    ("method", &["/method_id"]),
    ("version", &["/method/version"]),
    ("project", &["/project"]),
    ("approved", &["/approved"]),
    ("detail", &["/error/message", "/text", "/detail"]),
];

impl Log {
    /// Writes one row of CSV for each entry, and for each signal of a reading.
    ///
    /// Text that a spreadsheet would take for a formula gets an apostrophe in front.
    pub fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        write!(out, "run,{}\r\n", COLUMNS.map(|(title, _)| title).join(","))?;
        let run = cell(&json!(self.id));
        for row in self.entries.iter().flat_map(rows) {
            let find = |places: &[&str]| places.iter().find_map(|place| row.pointer(place));
            let cells = COLUMNS.map(|(_, places)| find(places).map(cell).unwrap_or_default());
            write!(out, "{run},{}\r\n", cells.join(","))?;
        }
        out.flush()
    }
}

fn rows(entry: &Entry) -> Vec<Value> {
    let mut row = json!(entry);
    row["time"] = timestamp(entry.ts).into();
    let method = &row["method"];
    if let Some(name) = method["name"].as_str() {
        let project = method["project"]
            .as_str()
            .map(|project| format!("{project}/"));
        row["method_id"] = (project.unwrap_or_default() + name).into();
    }
    match &entry.fact {
        Fact::Stop { reason, report, .. } => {
            row["outcome"] = super::tell_stop(report).into();
            row["detail"] = reason.as_str().into();
        }
        Fact::Signals { values, .. } => {
            let reading = |(name, value): (&String, &Value)| {
                (row["name"], row["value"]) = (name.as_str().into(), value.clone());
                row.clone()
            };
            return values.iter().map(reading).collect();
        }
        _ => {}
    }
    vec![row]
}

fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    };
    let is_formula = text.starts_with(char::is_control)
        || (text.trim_start()).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let guard = if is_formula { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
