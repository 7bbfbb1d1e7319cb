//! Frames that are one line each.

use std::io::{self, BufRead, Read};

use super::json::Bounds;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads a line into `line`, and gives it without the blanks around it. The end of input is
/// `UnexpectedEof`. Of a line that is too long, `line` keeps the start and the rest is skipped.
pub(crate) fn read_frame<'a>(
    reader: &mut impl BufRead,
    line: &'a mut Vec<u8>,
) -> io::Result<Result<&'a [u8], String>> {
    let most = Bounds::WIRE.max_bytes;
    let limit = most + "\r\n".len();
    line.clear();
    match reader.take(limit as u64).read_until(b'\n', line)? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        length if length < limit || line.ends_with(b"\n") => {
            let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
            Ok(Ok(text.trim_ascii()))
        }
        _ => {
            reader.skip_until(b'\n')?;
            let why = format!("the frame is too long; send at most {most} bytes");
            Ok(Err(why))
        }
    }
}
