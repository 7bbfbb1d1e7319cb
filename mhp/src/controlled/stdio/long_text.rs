//! Reads a frame that is mostly one string, such as a waveform or an image, without a second copy.
//!
//! A parser would hold the frame, the string and, if that has escapes, a scratch copy too. Here the
//! frame's own buffer becomes the string, and only what surrounds it is parsed.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use serde_json::Value;

use crate::controlled::envelope;

/// Between escapes, this many bytes are copied faster one by one.
const SHORT_RUN: usize = 16;
const MALFORMED: &str = "a string holds a control character or a wrong escape, or is not UTF-8";

/// Reads a long `frame` as [`envelope::parse`] does.
pub(super) fn parse(frame: Vec<u8>) -> Result<Value, String> {
    let Some(text) = strings(&frame).find(|text| text.len() > frame.len() / 2) else {
        return envelope::parse(&frame);
    };
    // The child cannot know it, so it stands nowhere else.
    let stand_in = RandomState::new().hash_one(()).to_string();
    let rest = [
        &frame[..text.start],
        stand_in.as_bytes(),
        &frame[text.end..],
    ]
    .concat();
    let text = unescape(frame, text).ok_or(MALFORMED)?;
    let mut value = envelope::parse(&rest)?;
    *place_of(&mut value, &stand_in).ok_or("the JSON holds a key that is too long")? = text;
    Ok(value)
}

/// Where each string lies, without its quotes.
fn strings(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let backslashes = |at: usize| json[..at].iter().rev().take_while(|b| **b == b'\\').count();
    let mut quotes = memchr::memchr_iter(b'"', json).filter(move |at| backslashes(*at) % 2 == 0);
    std::iter::from_fn(move || Some(quotes.next()? + 1..quotes.next()?))
}

/// Decodes the string at `text` to the front of the buffer. No escape is shorter than its meaning.
fn unescape(mut buffer: Vec<u8>, text: Range<usize>) -> Option<String> {
    let bytes = &mut buffer[..text.end];
    if bytes[text.start..].iter().fold(u8::MAX, |a, b| a.min(*b)) < b' ' {
        return None;
    }
    let (mut from, mut to, mut plain_since) = (text.start, 0, text.start);
    while let Some(&byte) = bytes.get(from) {
        let (read, written) = if byte == b'\\' {
            let (character, length) = escape(&bytes[from..])?;
            plain_since = from + length;
            (length, character.encode_utf8(&mut bytes[to..]).len())
        } else if from - plain_since < SHORT_RUN {
            bytes[to] = byte;
            (1, 1)
        } else {
            let rest = &bytes[from..];
            let length = memchr::memchr(b'\\', rest).unwrap_or(rest.len());
            bytes.copy_within(from..from + length, to);
            (length, length)
        };
        (from, to) = (from + read, to + written);
    }
    buffer.truncate(to);
    buffer.shrink_to_fit();
    String::from_utf8(buffer).ok()
}

/// The meaning and the length of the escape that `text` starts with.
fn escape(text: &[u8]) -> Option<(char, usize)> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        let add = |sum: u16, digit: &u8| Some(sum << 4 | char::from(*digit).to_digit(16)? as u16);
        digits.iter().try_fold(0, add)
    };
    let character = match *text.get(1)? {
        byte @ (b'"' | b'\\' | b'/') => byte.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let first = unit(0)?;
            if let Some(character) = char::from_u32(first.into()) {
                return Some((character, 6));
            }
            return Some((char::decode_utf16([first, unit(6)?]).next()?.ok()?, 12));
        }
    };
    Some((character, 2))
}

fn place_of<'a>(value: &'a mut Value, wanted: &str) -> Option<&'a mut String> {
    match value {
        Value::String(text) => (text == wanted).then_some(text),
        Value::Array(items) => items.iter_mut().find_map(|it| place_of(it, wanted)),
        Value::Object(members) => members.values_mut().find_map(|it| place_of(it, wanted)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const PIECES: &str = r#"a µ 🧪 \" \\ \/ \b \f \n \r \t \u0000 \u00B5 \ud83e\uddea "," ":" \ " \x \u12 \u+123 \ud83e \uddea"#;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 4000, ..Config::default() })]

        #[test]
        fn it_agrees_with_the_parser(
            [head, tail] in select(&[[r#"{"a\"":["",""#, r#"",1]}"#], [r#"{""#, r#"":0}"#], ["\"", ""]][..]),
            pieces in vec(select(Vec::from_iter(PIECES.split(' ').map(str::as_bytes).chain([&b"\t"[..], b"\xb5"]))), 0..4),
            at in 0..4_usize,
        ) {
            let mut parts = pieces;
            parts.insert(at.min(parts.len()), &[b'x'; 200]);
            let frame = [head.as_bytes(), &parts.concat(), tail.as_bytes()].concat();
            prop_assert_eq!(envelope::parse(&frame).ok(), parse(frame).ok());
        }
    }
}
