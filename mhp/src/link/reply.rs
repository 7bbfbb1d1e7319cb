//! Reads an instrument's text as a value of a given shape.

use serde_json::Value;

use super::Fault;
use crate::shape::{Kind, Shape};

/// SCPI says 9.9e37 for infinity and 9.91e37 for not-a-number.
const OVER_RANGE: f64 = 9e37;

/// A reading that is over range, or empty, is null where the shape allows that.
pub(crate) fn parse_reply(shape: &Shape, reply: &str) -> Result<Value, Fault> {
    let text = reply.trim();
    let expected = |what: &str| Fault::new(format_args!("expected {what}, and got {reply:?}"));
    if shape.nullable && text.is_empty() {
        return Ok(Value::Null);
    }
    match &shape.kind {
        Kind::Null => Ok(Value::Null),
        Kind::Boolean => boolean(text)
            .map(Value::Bool)
            .ok_or_else(|| expected("1, 0, ON or OFF")),
        Kind::Integer { .. } | Kind::Number { .. } => {
            let digits = without_unit(shape, text);
            let is_integer = matches!(shape.kind, Kind::Integer { .. });
            if let (true, Ok(exact)) = (is_integer, digits.parse::<i128>())
                && let Some(exact) = serde_json::Number::from_i128(exact)
            {
                return Ok(exact.into());
            }
            match digits.parse::<f64>().map_err(|_| expected("a number"))? {
                number if number.is_nan() || number.abs() >= OVER_RANGE => match shape.nullable {
                    true => Ok(Value::Null),
                    false => Err(Fault::new(format_args!("{reply:?} means over range"))),
                },
                number if !is_integer => Ok(number.into()),
                number if number == number as i64 as f64 => Ok((number as i64).into()),
                _ => Err(expected("a whole number")),
            }
        }
        Kind::String { .. } => {
            let unquoted = text
                .strip_prefix('"')
                .and_then(|rest| rest.strip_suffix('"'));
            Ok(unquoted
                .filter(|inner| !inner.contains('"'))
                .unwrap_or(text)
                .into())
        }
        Kind::Array { .. } if text.is_empty() => Ok(Value::Array(Vec::new())),
        Kind::Array { items, .. } => text
            .split(',')
            .map(|item| parse_reply(items, item))
            .collect(),
        Kind::Object(_) | Kind::Union(_) | Kind::Json { .. } => {
            serde_json::from_str(text).map_err(|_| expected("JSON"))
        }
    }
}

/// One unit of the last digit that the instrument printed: all that it may have rounded away.
pub(crate) fn tolerance(shape: &Shape, reply: &str) -> f64 {
    let digits = without_unit(shape, reply.trim());
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let decimals = mantissa
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len());
    10f64.powf(exponent.parse().unwrap_or(0.0) - decimals as f64)
}

fn without_unit<'a>(shape: &Shape, text: &'a str) -> &'a str {
    let unit = shape.unit.as_deref().unwrap_or_default();
    // The unit of a count is `1`, which must not take a digit off 21.
    let stands_apart = |digits: &&str| digits.ends_with(' ') || !unit.starts_with(char::is_numeric);
    let digits = text.strip_suffix(unit).filter(stands_apart);
    digits.map_or(text, str::trim_end)
}

fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_any(["1", "+1", "on", "true"]) {
        Some(true)
    } else {
        is_any(["0", "+0", "off", "false"]).then_some(false)
    }
}
