//! What an unquoted scalar means in YAML 1.1.

use serde_json::{Number, Value};

/// Types a plain scalar. Dates become the text that Python prints for them, which is what it hashes.
pub(super) fn resolve(text: String) -> Result<Value, String> {
    match text.as_str() {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::Null),
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Ok(true.into()),
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Ok(false.into())
        }
        _ if !text.starts_with(|first| matches!(first, '0'..='9' | '+' | '-' | '.')) => {
            Ok(text.into())
        }
        _ if is_integer(&text) => integer(&text),
        _ if is_float(&text) => float(&text),
        _ => Ok(timestamp(&text).unwrap_or(text).into()),
    }
}

/// Types a scalar by its explicit tag, given without the `!!`.
pub(super) fn tagged(tag: &str, text: String) -> Result<Value, String> {
    match tag {
        "str" => Ok(text.into()),
        "null" => Ok(Value::Null),
        "int" => integer(&text),
        "float" => float(&text),
        "bool" => match resolve(text.to_lowercase()) {
            Ok(flag @ Value::Bool(_)) => Ok(flag),
            _ => Err(format!("`{text}` is not a boolean; write true or false")),
        },
        "timestamp" => timestamp(&text)
            .map(Value::from)
            .ok_or_else(|| format!("`{text}` is not a date; write it as 2026-01-31")),
        _ => Err(unsupported(tag)),
    }
}

pub(super) fn unsupported(tag: &str) -> String {
    format!("the tag `{tag}` has no JSON form; remove it")
}

/// Whether the number is negative, and the rest of it.
fn split_sign(text: &str) -> (bool, &str) {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    (text.starts_with('-'), unsigned)
}

/// Digits of `radix` and underscores, possibly none.
fn is_digits(text: &str, radix: u32) -> bool {
    text.chars().all(|c| c == '_' || c.is_digit(radix))
}

/// Decimal digits, then any number of base-60 places: `90`, `1:30`.
fn is_whole(text: &str) -> bool {
    let mut places = text.split(':');
    text.starts_with(|first: char| first.is_ascii_digit())
        && places.next().is_some_and(|first| is_digits(first, 10))
        && places
            .all(|place| matches!(place.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

fn split_radix(unsigned: &str) -> (u32, &str) {
    match unsigned.as_bytes() {
        [b'0', b'b', ..] => (2, &unsigned[2..]),
        [b'0', b'x', ..] => (16, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    }
}

fn is_integer(text: &str) -> bool {
    match split_radix(split_sign(text).1) {
        (10, digits) => is_whole(digits),
        (radix, digits) => !digits.is_empty() && is_digits(digits, radix),
    }
}

fn integer(text: &str) -> Result<Value, String> {
    let bare = text.replace('_', "");
    let (negative, unsigned) = split_sign(&bare);
    let (radix, digits) = split_radix(unsigned);
    digits
        .split(':')
        .try_fold(0_i128, |sum, place| {
            let place = u64::from_str_radix(place, radix).ok()?;
            sum.checked_mul(60)?.checked_add(place.into())
        })
        .and_then(|size| Number::from_i128(if negative { -size } else { size }))
        .map(Value::Number)
        .ok_or_else(|| format!("`{text}` is not a 64-bit integer; quote it if it is text"))
}

fn is_float(text: &str) -> bool {
    let unsigned = split_sign(text).1;
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") || matches!(text, ".nan" | ".NaN" | ".NAN") {
        return true;
    }
    let Some((whole, rest)) = unsigned.split_once('.') else {
        return false;
    };
    let (fraction, exponent) = match rest.split_once(['e', 'E']) {
        Some((fraction, exponent)) => (fraction, Some(exponent)),
        None => (rest, None),
    };
    let starts_well = match whole {
        "" => text == unsigned && fraction.starts_with(|first: char| first.is_ascii_digit()),
        _ => is_whole(whole),
    };
    starts_well
        && is_digits(fraction, 10)
        && exponent.is_none_or(|exponent| {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or("");
            !whole.contains(':') && !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit())
        })
}

fn float(text: &str) -> Result<Value, String> {
    let bare = text.replace('_', "");
    let (negative, unsigned) = split_sign(&bare);
    // Summed from the last place, as PyYAML does, so that rounding agrees.
    unsigned
        .rsplit(':')
        .try_fold((0.0, 1.0), |(sum, weight), place| {
            Some((sum + place.parse::<f64>().ok()? * weight, weight * 60.0))
        })
        .and_then(|(size, _)| Number::from_f64(if negative { -size } else { size }))
        .map(Value::Number)
        .ok_or_else(|| format!("`{text}` is not a finite number; quote it if it is text"))
}

/// Takes `least..=most` digits from the front of `rest`.
fn take_digits<'a>(rest: &mut &'a str, least: usize, most: usize) -> Option<&'a str> {
    let count = rest.bytes().take_while(u8::is_ascii_digit).count();
    let digits;
    (digits, *rest) = rest.split_at(count);
    (least..=most).contains(&count).then_some(digits)
}

/// Takes `separator`, then one or two digits.
fn take_field<'a>(rest: &mut &'a str, separator: char, least: usize) -> Option<&'a str> {
    *rest = rest.strip_prefix(separator)?;
    take_digits(rest, least, 2)
}

/// A date or a time as Python's `str` prints it.
fn timestamp(text: &str) -> Option<String> {
    const BLANKS: [char; 2] = [' ', '\t'];
    let rest = &mut &*text;
    let year = take_digits(rest, 4, 4)?;
    let (month, day) = (take_field(rest, '-', 1)?, take_field(rest, '-', 1)?);
    if rest.is_empty() {
        return Some(text.to_owned());
    }
    *rest = rest
        .strip_prefix(['T', 't'])
        .unwrap_or_else(|| rest.trim_start_matches(BLANKS));
    let hour = take_digits(rest, 1, 2)?;
    let (minute, second) = (take_field(rest, ':', 2)?, take_field(rest, ':', 2)?);
    let mut out = format!("{year}-{month:0>2}-{day:0>2} {hour:0>2}:{minute}:{second}");
    if let Some(after) = rest.strip_prefix('.') {
        *rest = after;
        let micros = format!(".{:0<6.6}", take_digits(rest, 0, usize::MAX)?);
        out += if micros == ".000000" { "" } else { &micros };
    }
    *rest = rest.trim_start_matches(BLANKS);
    match *rest {
        "" => Some(out),
        "Z" => Some(out + "+00:00"),
        _ => Some(out + &offset(rest)?),
    }
}

fn offset(text: &str) -> Option<String> {
    let rest = &mut text.strip_prefix(['+', '-'])?;
    let mut minutes = take_digits(rest, 1, 2)?.parse::<u32>().ok()? * 60;
    if !rest.is_empty() {
        minutes += take_field(rest, ':', 2)?.parse::<u32>().ok()?;
    }
    let sign = if minutes == 0 { "+" } else { &text[..1] };
    rest.is_empty()
        .then(|| format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60))
}
