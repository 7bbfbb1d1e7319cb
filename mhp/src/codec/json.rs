//! JSON that is read within bounds and written without surprises.

use std::{fmt, io};

use serde::Serialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Number, Value};

use super::finite::Finite;

/// The most characters of outside text that a message repeats.
const EXCERPT_CHARS: usize = 60;

/// How much JSON a reader accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    /// The most bytes of text.
    pub(crate) max_bytes: usize,
    /// The most arrays and objects inside one another. serde_json itself stops at 127.
    pub(crate) max_depth: usize,
    /// The most values, containers included.
    pub(crate) max_nodes: usize,
}

impl Bounds {
    /// The bounds of one MHP frame.
    pub(crate) const WIRE: Self = Self {
        max_bytes: 4 << 20,
        max_depth: 64,
        max_nodes: 250_000,
    };
}

/// Why text could not be read as JSON, or a value could not be written as JSON.
#[derive(Debug, thiserror::Error)]
pub(crate) enum JsonError {
    #[error("the JSON is {bytes} bytes long; send at most {max_bytes}")]
    TooLong { bytes: usize, max_bytes: usize },
    #[error("byte {} is not UTF-8; send JSON as UTF-8", .0.valid_up_to())]
    NotUtf8(#[from] std::str::Utf8Error),
    #[error(transparent)]
    Invalid(#[from] serde_json::Error),
}

/// Reads one value. `30` and `30.0` stay different.
pub(crate) fn parse(bytes: &[u8], bounds: &Bounds) -> Result<Value, JsonError> {
    parse_with(bytes, bounds, &mut BoundedValue::new(bounds))
}

/// Reads one document with `seed`, which bounds its own values with a [`BoundedValue`].
pub(crate) fn parse_with<'de, S: DeserializeSeed<'de>>(
    bytes: &'de [u8],
    bounds: &Bounds,
    seed: S,
) -> Result<S::Value, JsonError> {
    if bytes.len() > bounds.max_bytes {
        return Err(JsonError::TooLong {
            bytes: bytes.len(),
            max_bytes: bounds.max_bytes,
        });
    }
    let mut reader = serde_json::Deserializer::from_str(std::str::from_utf8(bytes)?);
    let value = seed.deserialize(&mut reader)?;
    reader.end()?;
    Ok(value)
}

/// Appends compact ASCII text, so no character can pass for a line end. An error appends nothing.
pub(crate) fn write(out: &mut Vec<u8>, value: &(impl Serialize + ?Sized)) -> Result<(), JsonError> {
    let start = out.len();
    serde_json::to_writer(&mut *out, &Finite(value)).inspect_err(|_| out.truncate(start))?;
    if !out[start..].is_ascii() {
        // Only strings hold such characters, and there an escape means the same.
        let (text, mut units) = (out.split_off(start), [0; 2]);
        let mut rest = std::str::from_utf8(&text)?;
        while !rest.is_empty() {
            let (plain, other) = rest.split_at(ascii_prefix(rest.as_bytes()));
            out.extend(plain.as_bytes());
            let mut other = other.chars();
            for unit in other
                .next()
                .map_or(&[][..], |it| it.encode_utf16(&mut units))
            {
                let digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 0xf)];
                out.extend([b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
            }
            rest = other.as_str();
        }
    }
    Ok(())
}

/// How many bytes at the start are ASCII.
fn ascii_prefix(bytes: &[u8]) -> usize {
    let (words, _) = bytes.as_chunks::<8>();
    let skipped = 8 * words.iter().take_while(|word| word.is_ascii()).count();
    skipped
        + bytes[skipped..]
            .iter()
            .take_while(|it| it.is_ascii())
            .count()
}

/// What serde writes for `value`. NaN and infinity are errors, and `0.1f32` is `0.1`.
pub(crate) fn to_value(value: &(impl Serialize + ?Sized)) -> Result<Value, JsonError> {
    Ok(serde_json::to_value(Finite(value))?)
}

/// An object of these members, of which the last with a key wins.
///
/// `collect` would compile a whole sort anew for each kind of iterator.
pub(crate) fn object(
    members: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>,
) -> Map<String, Value> {
    let mut object = Map::new();
    for (key, value) in members {
        object.insert(key.into(), value.into());
    }
    object
}

/// How many bytes [`write`] would append.
pub(crate) fn size(value: &(impl Serialize + ?Sized)) -> usize {
    let mut counter = EscapedLength(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// The start of outside text, short and plain enough to repeat in a message.
pub(crate) fn excerpt(text: &str) -> String {
    let mut characters = text.chars();
    let mut start = String::new();
    for character in characters.by_ref().take(EXCERPT_CHARS) {
        if character.is_control() {
            start.extend(character.escape_debug());
        } else {
            start.push(character);
        }
    }
    start.extend(characters.next().map(|_| "..."));
    start
}

struct EscapedLength(usize);

impl io::Write for EscapedLength {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() {
            self.0 += bytes.len();
            return Ok(bytes.len());
        }
        for byte in bytes {
            self.0 += match byte {
                ..0x80 => 1,
                0x80..0xc0 => 0,
                0xc0..0xf0 => r"\u0000".len(),
                0xf0.. => r"\ud800\udc00".len(),
            };
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A seed that reads a [`Value`] within bounds on depth and nodes, and refuses duplicate keys.
///
/// Pass it as `&mut`. All the values that one seed reads share its allowance of nodes.
pub(crate) struct BoundedValue {
    bounds: Bounds,
    depth: usize,
    nodes: usize,
}

impl BoundedValue {
    pub(crate) fn new(bounds: &Bounds) -> Self {
        Self {
            bounds: *bounds,
            depth: 0,
            nodes: 0,
        }
    }

    fn descend<E: de::Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > self.bounds.max_depth {
            return Err(E::custom(format_args!(
                "the JSON is nested more than {} deep",
                self.bounds.max_depth
            )));
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut BoundedValue {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.nodes += 1;
        if self.nodes > self.bounds.max_nodes {
            return Err(de::Error::custom(format_args!(
                "the JSON holds more than {} values",
                self.bounds.max_nodes
            )));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut BoundedValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        Number::from_f64(number)
            .map(Value::Number)
            .ok_or_else(|| E::custom(format_args!("{number} is not a finite number")))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(&mut *self)? {
            items.push(item);
        }
        self.depth -= 1;
        Ok(Value::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        self.descend()?;
        let mut members = Map::new();
        while let Some(key) = access.next_key::<String>()? {
            match members.entry(key) {
                Entry::Vacant(slot) => slot.insert(access.next_value_seed(&mut *self)?),
                Entry::Occupied(first) => {
                    return Err(de::Error::custom(format_args!(
                        "the key `{}` is given twice",
                        excerpt(first.key())
                    )));
                }
            };
        }
        self.depth -= 1;
        Ok(Value::Object(members))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const SMALL: Bounds = Bounds {
        max_bytes: 24,
        max_depth: 2,
        max_nodes: 5,
    };

    #[test]
    fn text_at_each_bound_is_read() {
        for text in ["[[],[],{}]", "[1,2,3,4]", r#""1234567890123456789012""#] {
            assert_eq!(parse(text.as_bytes(), &SMALL).unwrap().to_string(), text);
        }
    }

    #[test]
    fn bad_text_is_refused_with_its_cause() {
        let cases: [(&[u8], &str); 7] = [
            (b"[[[]]]", "more than 2 deep"),
            (b"[1,2,3,4,5]", "more than 5 values"),
            (br#""12345678901234567890123""#, "25 bytes long"),
            (br#"[{"a":1,"\u0061":2}]"#, "`a` is given twice"),
            (b"\"\xff\"", "byte 1 is not UTF-8"),
            (b"1e999", "out of range"),
            (b"1 2", "trailing"),
        ];
        for (text, cause) in cases {
            let message = parse(text, &SMALL).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    #[test]
    fn whole_floats_stay_floats() {
        assert_eq!(
            parse(b"[30,30.0]", &SMALL).unwrap().to_string(),
            "[30,30.0]"
        );
    }

    #[test]
    fn written_text_is_ascii_and_as_long_as_its_size() {
        let value = json!({"µ": ["a\u{2028}\n", "🧪", 1.5]});
        let mut out = "é".as_bytes().to_vec();
        write(&mut out, &value).unwrap();
        let expected = r#"{"\u00b5":["a\u2028\n","\ud83e\uddea",1.5]}"#;
        assert_eq!(String::from_utf8(out).unwrap(), format!("é{expected}"));
        assert_eq!(size(&value), expected.len());
    }

    #[test]
    fn a_number_that_is_not_finite_is_an_error_at_any_depth() {
        #[derive(Serialize)]
        enum Reading {
            Trace { points: Vec<(u8, Option<f32>)> },
        }
        let points = vec![(1, Some(f32::NAN))];
        assert!(to_value(&Reading::Trace { points }).is_err());
        let mut out = b"kept".to_vec();
        assert!(write(&mut out, &[1.0, f64::INFINITY]).is_err());
        assert_eq!(out, b"kept");
    }

    #[test]
    fn an_f32_is_its_shortest_decimal() {
        let value = to_value(&[0.1, -37.3, f32::MAX]).unwrap();
        assert_eq!(value, json!([0.1, -37.3, 3.4028235e38]));
    }
}
