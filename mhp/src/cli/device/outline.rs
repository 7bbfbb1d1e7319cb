//! A result of any shape and size, for people.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::text::{grid, plain, quantity, table};

/// A value of more characters gets lines of its own.
const LONGEST_INLINE: usize = 60;
/// Of a longer list only the first few items show.
const LONGEST_LIST: usize = 40;
const FIRST_FEW: usize = 5;
const LONGEST_TEXT: usize = 2000;

/// The value in lines, with the units that `shape` gives. It says what it leaves out.
pub(super) fn outline(value: &Value, shape: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Object(object) => members(object, &shape["properties"]),
        Value::Array(items) if !is_inline(value) => list(items, &shape["items"]),
        _ => cell(value, shape) + "\n",
    }
}

fn is_inline(value: &Value) -> bool {
    plain(value).chars().count() <= LONGEST_INLINE
}

/// The short members side by side with their names, and then each long one under its name.
fn members(object: &Map<String, Value>, shapes: &Value) -> String {
    let (short, long): (Vec<_>, Vec<_>) = object.iter().partition(|(_, value)| is_inline(value));
    let row = |(name, value): (&String, _)| [name.clone(), quantity(value, &shapes[name])];
    let mut text = table(["", ""], short.into_iter().map(row));
    for (name, value) in long {
        text += &format!("{name}:\n");
        let below = outline(value, &shapes[name]);
        text.extend(below.lines().map(|line| format!("  {line}\n")));
    }
    text
}

fn list(items: &[Value], shape: &Value) -> String {
    let shown = match items.len() {
        ..=LONGEST_LIST => items,
        _ => &items[..FIRST_FEW],
    };
    let objects: Option<Vec<_>> = shown.iter().map(Value::as_object).collect();
    let mut text = match objects {
        Some(objects) => records(&objects, &shape["properties"]),
        None => table([""], shown.iter().map(|item| [cell(item, shape)])),
    };
    if shown.len() < items.len() {
        text += &left_out(items.len() - shown.len(), "items");
        text.push('\n');
    }
    text
}

/// A row for each object, and a column for each name that any of them has.
fn records(objects: &[&Map<String, Value>], shapes: &Value) -> String {
    let names: BTreeSet<_> = objects.iter().flat_map(|it| it.keys()).collect();
    let names: Vec<_> = names.into_iter().cloned().collect();
    let row = |object: &&Map<String, Value>| {
        let member = |name: &String| object.get(name).map(|it| cell(it, &shapes[name]));
        names
            .iter()
            .map(member)
            .map(Option::unwrap_or_default)
            .collect()
    };
    grid(&names, objects.iter().map(row))
}

fn cell(value: &Value, shape: &Value) -> String {
    let text = quantity(value, shape);
    let most = if value.is_string() {
        LONGEST_TEXT
    } else {
        LONGEST_INLINE
    };
    match text.char_indices().nth(most) {
        Some((end, _)) => {
            let rest = left_out(text[end..].chars().count(), "characters");
            format!("{} {rest}", &text[..end])
        }
        None => text,
    }
}

fn left_out(count: usize, what: &str) -> String {
    format!("... and {count} more {what}, which --json shows")
}
