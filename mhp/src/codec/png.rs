//! Checks a PNG by decoding all of it.

use std::io::Cursor;

use png::{ColorType, DecodeOptions, Decoder, DecodingError};

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// A chunk's length, type and checksum.
const CHUNK_OVERHEAD: usize = 12;
const LONGEST_SIDE: u32 = 8192;

/// The bytes of one still image that decodes to its last row.
pub(crate) struct Png {
    pub(crate) bytes: Vec<u8>,
    pub(crate) width: u32,
    pub(crate) height: u32,
}

impl Png {
    /// Holds one row at a time, and none before the size is known to be within bounds.
    pub(crate) fn decode(bytes: Vec<u8>, max_pixels: u64) -> Result<Self, String> {
        chunk_types(&bytes)?;
        let broken = |error: DecodingError| format!("the PNG does not decode: {error}");
        let mut options = DecodeOptions::default();
        options.set_ignore_checksums(false);
        options.set_skip_ancillary_crc_failures(false);
        options.set_ignore_text_chunk(true);
        options.set_ignore_iccp_chunk(true);
        let mut decoder = Decoder::new_with_options(Cursor::new(&bytes), options);
        let (width, height) = decoder.read_header_info().map_err(broken)?.size();
        if width.max(height) > LONGEST_SIDE || u64::from(width) * u64::from(height) > max_pixels {
            return Err(format!(
                "the PNG is {width}x{height}; the most is {max_pixels} pixels, \
                 and {LONGEST_SIDE} a side"
            ));
        }
        let mut reader = decoder.read_info().map_err(broken)?;
        if reader.info().is_animated() {
            return Err("the PNG is animated; only a still image is supported".into());
        }
        // The decoder looks for it only when it is asked for colours.
        if reader.info().color_type == ColorType::Indexed && reader.info().palette.is_none() {
            return Err("the PNG is indexed, and has no palette".into());
        }
        while reader.next_row().map_err(broken)?.is_some() {}
        reader.finish().map_err(broken)?;
        Ok(Self {
            bytes,
            width,
            height,
        })
    }
}

/// Refuses all but the plainest files: no palette, interlacing or ancillary chunk, and samples of
/// 8 bits, or 16 for grey.
pub(crate) fn check_plain(bytes: &[u8]) -> Result<(), String> {
    /// The header's bit depth, then its colour type, compression, filter and interlacing.
    const FORMAT: std::ops::Range<usize> = 24..29;
    let is_bare = chunk_types(bytes)? == [*b"IHDR", *b"IDAT", *b"IEND"];
    match bytes.get(FORMAT) {
        Some([8, 0 | 2 | 4 | 6, .., 0] | [16, 0, .., 0]) if is_bare => Ok(()),
        _ => Err(
            "the PNG is not of the supported kind: only IHDR, IDAT and IEND, with 8-bit or \
                  16-bit grey samples, and no palette or interlacing"
                .into(),
        ),
    }
}

/// The types of a whole file's chunks, with each run of one type given once.
fn chunk_types(bytes: &[u8]) -> Result<Vec<[u8; 4]>, String> {
    let mut rest = (bytes.strip_prefix(SIGNATURE)).ok_or("the image is not a PNG")?;
    let mut types = Vec::new();
    while types.last() != Some(b"IEND") {
        let next = rest.split_first_chunk().and_then(|(length, tail)| {
            let whole = (u32::from_be_bytes(*length) as usize).checked_add(CHUNK_OVERHEAD)?;
            Some((*tail.first_chunk()?, rest.get(whole..)?))
        });
        let (kind, tail) = next.ok_or("the PNG is cut short")?;
        if types.last() != Some(&kind) {
            types.push(kind);
        }
        rest = tail;
    }
    match rest.len() {
        0 => Ok(types),
        extra => Err(format!("the PNG has {extra} bytes after its end")),
    }
}
