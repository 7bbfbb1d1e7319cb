//! Telling the inside of JSON's strings from the rest, without parsing.

/// Follows JSON text a byte at a time.
#[derive(Default)]
pub(crate) struct Quoting {
    is_quoted: bool,
    is_escaped: bool,
}

impl Quoting {
    /// Whether the next byte is within a string.
    pub(crate) fn is_quoted(&self) -> bool {
        self.is_quoted
    }

    pub(crate) fn pass(&mut self, byte: u8) {
        self.is_quoted ^= byte == b'"' && !self.is_escaped;
        self.is_escaped = byte == b'\\' && !self.is_escaped;
    }
}
