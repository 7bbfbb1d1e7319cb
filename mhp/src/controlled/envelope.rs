//! The bounds on every JSON value that a controlled peer sends or is sent.

use serde_json::{Map, Number, Value};

use crate::codec::json::{self, Bounds};

pub(crate) const BOUNDS: Bounds = Bounds {
    max_bytes: 16 << 20,
    max_depth: 16,
    max_nodes: 262_144,
};
const MAX_ELEMENTS: usize = 65_536;
const MAX_KEYS: usize = 128;
const MAX_KEY_CHARS: usize = 128;
const MAX_INTEGER: u64 = (1 << 53) - 1;
const INEXACT: &str = "the JSON holds an integer beyond ±(2^53-1), which is not exact everywhere";

/// Reads `text` within the envelope.
pub(crate) fn parse(text: &[u8]) -> Result<Value, String> {
    let value = json::parse(text, &BOUNDS).map_err(|error| error.to_string())?;
    let mut survey = Survey::default();
    survey.visit(&value, 0)?;
    if survey.saw_huge_float && spells_huge_integer(text) {
        return Err(INEXACT.into());
    }
    Ok(value)
}

/// Holds a value that never was text to every bound but the one on bytes.
pub(crate) fn check(value: &Value) -> Result<(), String> {
    Survey::default().visit(value, 0)
}

/// The same for an object that will lie inside `depth` others.
pub(crate) fn check_members(members: &Map<String, Value>, depth: usize) -> Result<(), String> {
    Survey::default().members(members, depth)
}

#[derive(Default)]
struct Survey {
    nodes: usize,
    /// serde_json reads an integer of more than 64 bits as a float.
    saw_huge_float: bool,
}

impl Survey {
    fn visit(&mut self, value: &Value, depth: usize) -> Result<(), String> {
        self.nodes += 1;
        at_most(self.nodes, BOUNDS.max_nodes, "values")?;
        match value {
            Value::Number(number) => self.number(number),
            Value::Array(items) => {
                at_most(items.len(), MAX_ELEMENTS, "elements in an array")?;
                self.descend(items.iter(), depth)
            }
            Value::Object(members) => self.members(members, depth),
            _ => Ok(()),
        }
    }

    fn members(&mut self, members: &Map<String, Value>, depth: usize) -> Result<(), String> {
        at_most(members.len(), MAX_KEYS, "keys in an object")?;
        for key in members.keys().filter(|key| key.len() > MAX_KEY_CHARS) {
            at_most(key.chars().count(), MAX_KEY_CHARS, "characters in a key")?;
        }
        self.descend(members.values(), depth)
    }

    fn descend<'a>(
        &mut self,
        mut values: impl Iterator<Item = &'a Value>,
        depth: usize,
    ) -> Result<(), String> {
        at_most(depth + 1, BOUNDS.max_depth, "levels")?;
        values.try_for_each(|value| self.visit(value, depth + 1))
    }

    fn number(&mut self, number: &Number) -> Result<(), String> {
        let is_huge = number.as_f64().is_none_or(|n| n.abs() > MAX_INTEGER as f64);
        if is_huge && !number.is_f64() {
            return Err(INEXACT.into());
        }
        self.saw_huge_float |= is_huge;
        Ok(())
    }
}

fn at_most(count: usize, most: usize, what: &str) -> Result<(), String> {
    if count > most {
        return Err(format!("the JSON holds more than {most} {what}"));
    }
    Ok(())
}

/// Whether valid JSON `text` has a number of digits alone that is longer than any exact integer.
fn spells_huge_integer(text: &[u8]) -> bool {
    let (mut in_string, mut escaped) = (false, false);
    let ends_number = |byte: &u8| {
        in_string ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        in_string || !matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')
    };
    text.split(ends_number)
        .map(|number| number.strip_prefix(b"-").unwrap_or(number))
        .any(|digits| {
            digits.len() > MAX_INTEGER.ilog10() as usize + 1
                && digits.iter().all(u8::is_ascii_digit)
        })
}
