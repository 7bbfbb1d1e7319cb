//! Tables and quantities, for people.

use std::io::{self, Write};

use serde_json::Value;

/// Columns that line up. A column that is empty in every row is left out.
pub(in crate::cli) fn table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    grid(&heads.map(str::to_owned), rows.into_iter().map(Vec::from))
}

/// A [`table`] with as many cells in each row as there are heads.
pub(super) fn grid(heads: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let one_line = |cell: &String| cell.trim_end().replace('\n', " ");
    let mut rows: Vec<Vec<_>> = rows.map(|row| row.iter().map(one_line).collect()).collect();
    let is_used = |column: &usize| rows.iter().any(|row| !row[*column].is_empty());
    let columns: Vec<_> = (0..heads.len()).filter(is_used).collect();
    if rows.is_empty() {
        return String::new();
    }
    if heads.iter().any(|head| !head.is_empty()) {
        rows.insert(0, heads.iter().map(one_line).collect());
    }
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or(0).min(WIDEST_COLUMN)
    };
    let widths: Vec<_> = (0..heads.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cell = |&column: &usize| format!("{:1$}  ", row[column], widths[column]);
        let line: String = columns.iter().map(cell).collect();
        format!("{}\n", line.trim_end())
    };
    rows.iter().map(line).collect()
}

/// A longer cell pushes its own row along, and no other.
const WIDEST_COLUMN: usize = 48;

/// A value, and its shape's unit.
pub(super) fn quantity(value: &Value, shape: &Value) -> String {
    match (value, shape["unit"].as_str()) {
        (Value::Null, _) => "null".to_owned(),
        (_, Some(unit)) => format!("{} {unit}", plain(value)),
        (_, None) => plain(value),
    }
}

/// Text without quotes, and nothing for null.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

/// A list as words.
pub(super) fn listed(list: &Value) -> String {
    let items = list.as_array().into_iter().flatten();
    items.map(plain).collect::<Vec<_>>().join(", ")
}

/// A device's words may not move the cursor, or rewrite what a person is asked.
pub(super) fn printable(text: &str) -> String {
    let lines: Vec<_> = text.split('\n').map(crate::lab::printable).collect();
    lines.join("\n")
}

/// Asks a question on the terminal. Anything but yes is no.
pub(in crate::cli) fn ask(question: &str) -> bool {
    let mut answer = String::new();
    write!(io::stderr(), "{} [y/N] ", printable(question)).is_ok()
        && io::stdin().read_line(&mut answer).is_ok()
        && matches!(&*answer.trim().to_lowercase(), "y" | "yes")
}
