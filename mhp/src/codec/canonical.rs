//! Canonical JSON and its digests, byte for byte what Python's `json.dumps(sort_keys=True)` gives.
//!
//! `30` and `30.0` are different values here. This is not RFC 8785.

use serde_json::{Map, Number, Value};
use sha2::{Digest, Sha256};

/// The SHA-256 of a value's canonical text.
pub(crate) fn sha256(value: &Value) -> [u8; 32] {
    Sha256::digest(text(value)).into()
}

/// The SHA-256 of these very bytes, in hex.
pub(crate) fn sha256_hex(bytes: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(bytes))
}

/// The protocol's short hash: the first 12 hex digits of [`sha256`].
pub(crate) fn short_hash(value: &Value) -> String {
    hex(&sha256(value)[..6])
}

/// Two lowercase digits a byte.
pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 0xf])
        .map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)]))
        .collect()
}

/// A value's canonical text: one line of ASCII.
pub(crate) fn text(value: &Value) -> String {
    let mut out = String::with_capacity(256);
    write_value(&mut out, value);
    out
}

/// The [`text`] of an object with these members, which saves copying them into one.
pub(crate) fn object<const N: usize>(mut members: [(&str, &Value); N]) -> String {
    members.sort_unstable_by_key(|(key, _)| *key);
    let mut out = String::with_capacity(256);
    write_members(&mut out, members.into_iter());
    out
}

/// Members by code point. A `Map` has that order only until some crate enables `preserve_order`.
pub(crate) fn sorted(members: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut members: Vec<_> = members.iter().collect();
    members.sort_unstable_by_key(|(key, _)| *key);
    members
}

/// A number as Python's `repr` spells it.
pub(crate) fn number(number: &Number) -> String {
    match number.as_f64().filter(|_| number.is_f64()) {
        // Where two shortest spellings tie, serde_json picks the even one as Python does; std does not.
        Some(float) if (1e-3..1e15).contains(&float.abs()) => Value::from(float).to_string(),
        Some(float) => lay_out(&Value::from(float).to_string()),
        None => number.to_string(),
    }
}

/// Moves the point of a finite float's shortest spelling to where Python puts it.
fn lay_out(shortest: &str) -> String {
    let unsigned = shortest.trim_start_matches('-');
    let sign = &shortest[..shortest.len() - unsigned.len()];
    let (mantissa, shift) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = [whole, fraction].concat();
    let Some(zeros) = padded.find(|digit| digit != '0') else {
        return format!("{sign}0.0");
    };
    let digits = padded.trim_matches('0');
    let exponent = shift.parse().unwrap_or(0) + whole.len() as isize - zeros as isize - 1;
    let places = exponent.unsigned_abs();
    match (exponent, digits.split_at(1)) {
        (-4..0, _) => format!("{sign}0.{}{digits}", "0".repeat(places - 1)),
        (0..16, (first, rest)) if rest.len() <= places => {
            format!("{sign}{first}{rest:0<places$}.0")
        }
        (0..16, _) => format!("{sign}{}.{}", &digits[..=places], &digits[places + 1..]),
        (_, (first, "")) => format!("{sign}{first}e{exponent:+03}"),
        (_, (first, rest)) => format!("{sign}{first}.{rest}e{exponent:+03}"),
    }
}

fn write_value(out: &mut String, value: &Value) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Bool(flag) => out.push_str(if *flag { "true" } else { "false" }),
        Value::Number(value) => out.push_str(&number(value)),
        Value::String(text) => write_string(out, text, |_| false),
        Value::Array(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(if index == 0 { "" } else { ", " });
                write_value(out, item);
            }
            out.push(']');
        }
        Value::Object(members) => {
            let members = sorted(members).into_iter();
            write_members(out, members.map(|(key, member)| (key.as_str(), member)));
        }
    }
}

fn write_members<'a>(out: &mut String, members: impl Iterator<Item = (&'a str, &'a Value)>) {
    out.push('{');
    for (index, (key, member)) in members.enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        write_string(out, key, |_| false);
        out.push_str(": ");
        write_value(out, member);
    }
    out.push('}');
}

/// Quotes `text`, escaping everything outside printable ASCII that `verbatim` does not claim.
pub(crate) fn write_string(out: &mut String, text: &str, verbatim: impl Fn(char) -> bool) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\u{8}' => out.push_str("\\b"),
            '\u{c}' => out.push_str("\\f"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            ' '..='~' => out.push(character),
            _ if verbatim(character) => out.push(character),
            _ => {
                for unit in character.encode_utf16(&mut [0; 2]) {
                    out.push_str("\\u");
                    out.push_str(&hex(&unit.to_be_bytes()));
                }
            }
        }
    }
    out.push('"');
}
