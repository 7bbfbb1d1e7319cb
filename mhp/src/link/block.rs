//! IEEE 488.2 definite-length blocks: `#`, a digit, that many digits of length, then the bytes.

use std::io;

/// Where a block's payload lies.
pub(super) struct Header {
    pub(super) start: usize,
    pub(super) length: usize,
}

/// Reads the header that `bytes` begin with. None if more of it is to come.
pub(super) fn header(bytes: &[u8], most: usize) -> io::Result<Option<Header>> {
    let malformed = || {
        let start = bytes[..bytes.len().min(40)].escape_ascii();
        invalid(format!(
            "expected a definite-length block, and got \"{start}\""
        ))
    };
    let start = match bytes {
        [] | [b'#'] => return Ok(None),
        [b'#', digits @ b'1'..=b'9', ..] => 2 + usize::from(digits - b'0'),
        _ => return Err(malformed()),
    };
    let digits = &bytes[2..bytes.len().min(start)];
    if !digits.iter().all(u8::is_ascii_digit) {
        return Err(malformed());
    }
    let length = (digits.iter()).fold(0, |length, digit| length * 10 + usize::from(digit - b'0'));
    if bytes.len() < start {
        Ok(None)
    } else if length > most {
        Err(invalid(format!(
            "a block claims {length} bytes, and at most {most} were expected"
        )))
    } else {
        Ok(Some(Header { start, length }))
    }
}

/// The payload of a whole block that is written one character to a byte.
pub(super) fn from_text(frame: &str, most: usize) -> io::Result<Vec<u8>> {
    let bytes: Result<Vec<_>, _> = frame.chars().map(u8::try_from).collect();
    let mut bytes = bytes.map_err(|_| invalid("a block holds a character past U+00FF".into()))?;
    match header(&bytes, most)? {
        Some(Header { start, length }) if start + length == bytes.len() => {
            Ok(bytes.split_off(start))
        }
        _ => Err(invalid("a block is not as long as it claims".into())),
    }
}

pub(super) fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
