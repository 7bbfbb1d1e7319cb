//! Writes block YAML that 1.1 and 1.2 readers type alike.

use serde_json::{Number, Value};

use super::scalar;
use crate::codec::canonical;

/// Readers look only so far ahead for a key's colon; a longer key is marked with `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

/// A document of one mapping, its keys in the order given.
pub(crate) fn write<'a>(members: impl IntoIterator<Item = (&'a str, &'a Value)>) -> String {
    let mut out = String::with_capacity(512);
    for (key, value) in members {
        write_member(&mut out, key, value, 0);
    }
    out
}

fn write_member(out: &mut String, key: &str, value: &Value, indent: usize) {
    let start = out.len();
    write_string(out, key);
    if out.len() - start > LONGEST_SIMPLE_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    out.push(':');
    let inner = match value {
        Value::Array(items) if !items.is_empty() => Some(indent),
        Value::Object(members) if !members.is_empty() => Some(indent + 2),
        _ => None,
    };
    out.push(if inner.is_some() { '\n' } else { ' ' });
    pad(out, inner.unwrap_or(0));
    write_value(out, value, inner.unwrap_or(0));
}

/// Writes whole lines, the first of which is already indented.
fn write_value(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                write_value(out, item, indent + 2);
            }
            return;
        }
        Value::Object(members) if !members.is_empty() => {
            for (index, (key, member)) in canonical::sorted(members).into_iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                write_member(out, key, member, indent);
            }
            return;
        }
        Value::String(text) => write_string(out, text),
        Value::Number(number) => write_number(out, number),
        other => out.push_str(&canonical::text(other)),
    }
    out.push('\n');
}

fn pad(out: &mut String, indent: usize) {
    out.extend(std::iter::repeat_n(' ', indent));
}

fn write_number(out: &mut String, number: &Number) {
    let text = canonical::number(number);
    if text.contains('.') {
        out.push_str(&text);
    } else {
        // Without a point, `1e-07` is text in YAML 1.1.
        out.push_str(&text.replace('e', ".0e"));
    }
}

fn write_string(out: &mut String, text: &str) {
    if is_plain(text) {
        out.push_str(text);
    } else {
        canonical::write_string(out, text, |c| {
            c > '\u{a0}'
                && !matches!(
                    c,
                    '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
                )
        });
    }
}

fn is_plain(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !text.ends_with(' ')
        && !matches!(text, "y" | "Y" | "n" | "N")
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || " _-./".contains(c))
        && matches!(scalar::resolve(text.to_owned()), Ok(Value::String(_)))
}
