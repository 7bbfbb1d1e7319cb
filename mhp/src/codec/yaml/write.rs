//! Writes block YAML that versions 1.1 and 1.2 read alike.

use std::fmt::Write;

use serde_json::{Map, Number, Value};

/// A document of these entries. Keys in `first` lead each map, in that order.
pub(crate) fn write(map: &Map<String, Value>, first: &[&str]) -> String {
    let mut out = String::new();
    entries(&mut out, map, first, 0);
    out
}

/// The caller has already indented the first line.
fn entries(out: &mut String, map: &Map<String, Value>, first: &[&str], indent: usize) {
    let mut sorted: Vec<_> = map.iter().collect();
    sorted.sort_by_key(|(key, _)| {
        first
            .iter()
            .position(|known| known == key)
            .unwrap_or(usize::MAX)
    });
    for (index, (key, value)) in sorted.into_iter().enumerate() {
        pad(out, if index == 0 { 0 } else { indent });
        text(out, key);
        out.push(':');
        if is_inline(value) {
            out.push(' ');
        } else {
            out.push('\n');
            pad(out, indent + 2);
        }
        block(out, value, first, indent + 2);
    }
}

fn block(out: &mut String, value: &Value, first: &[&str], indent: usize) {
    match value {
        Value::Object(map) if !is_inline(value) => entries(out, map, first, indent),
        Value::Array(items) if !is_inline(value) => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                block(out, item, first, indent + 2);
            }
        }
        _ => {
            inline(out, value);
            out.push('\n');
        }
    }
}

fn is_inline(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.is_empty(),
        Value::Array(items) => items
            .iter()
            .all(|item| !item.is_array() && !item.is_object()),
        _ => true,
    }
}

fn inline(out: &mut String, value: &Value) {
    match value {
        Value::String(value) => text(out, value),
        Value::Number(value) => number(out, value),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                inline(out, item);
            }
            out.push(']');
        }
        _ => out.push_str(&value.to_string()),
    }
}

fn pad(out: &mut String, spaces: usize) {
    out.extend(std::iter::repeat_n(' ', spaces));
}

/// To YAML 1.1 a float has a point, and its exponent has a sign.
fn number(out: &mut String, number: &Number) {
    let digits = number.to_string();
    let Some((mantissa, exponent)) = digits.split_once('e') else {
        return out.push_str(&digits);
    };
    let point = if mantissa.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with(['+', '-']) {
        ""
    } else {
        "+"
    };
    out.extend([mantissa, point, "e", sign, exponent]);
}

fn text(out: &mut String, text: &str) {
    const TYPED: [&str; 9] = ["true", "false", "yes", "no", "on", "off", "y", "n", "null"];
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || " _-./()".contains(c))
        && !TYPED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if plain {
        return out.push_str(text);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            c if c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c) => {
                let _ = write!(out, "\\u{:04x}", u32::from(c));
            }
            c => out.push(c),
        }
    }
    out.push('"');
}
