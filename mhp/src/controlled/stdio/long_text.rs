//! Reads a frame that is mostly one string, such as a waveform or an image, without a second copy.
//!
//! A parser would hold the frame, the string and, if that has escapes, a scratch copy too. Here the
//! frame's own buffer becomes the string, and only what surrounds it is parsed.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use serde_json::Value;

use crate::controlled::envelope;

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
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + memchr::memchr(b'"', &json[end..])? + 1;
        end = start;
        loop {
            end += memchr::memchr2(b'"', b'\\', json.get(end..)?)? + 1;
            if json[end - 1] == b'"' {
                return Some(start..end - 1);
            }
            end += 1;
        }
    })
}

/// Decodes the string at `left` to the front of the buffer. No escape is shorter than its meaning.
fn unescape(mut bytes: Vec<u8>, mut left: Range<usize>) -> Option<String> {
    let lowest = bytes[left.clone()].iter().fold(u8::MAX, |a, b| a.min(*b));
    if lowest < b' ' {
        return None;
    }
    let mut length = 0;
    loop {
        let plain = memchr::memchr(b'\\', &bytes[left.clone()]).unwrap_or(left.len());
        bytes.copy_within(left.start..left.start + plain, length);
        (length, left.start) = (length + plain, left.start + plain);
        if left.is_empty() {
            bytes.truncate(length);
            bytes.shrink_to_fit();
            return String::from_utf8(bytes).ok();
        }
        let (character, spelt) = escape(&bytes[left.clone()])?;
        length += character.encode_utf8(&mut bytes[length..]).len();
        left.start += spelt;
    }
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
            let units = [0, 6].into_iter().map_while(unit);
            let character = char::decode_utf16(units).next()?.ok()?;
            return Some((character, 6 * character.len_utf16()));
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
