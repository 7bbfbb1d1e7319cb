//! Lines of bounded length, as calls.

use std::io::{self, BufRead, BufReader, Read};

use crate::codec::json::Bounds;
use crate::rpc::Call;

const CHUNK_BYTES: usize = 32 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(in crate::rpc) struct Input {
    reader: BufReader<Box<dyn Read + Send>>,
    line: Vec<u8>,
    /// The queue stayed full, and has not drained since.
    pub(super) is_refusing: bool,
}

impl Input {
    pub(in crate::rpc) fn new(reader: Box<dyn Read + Send>) -> Self {
        Self {
            reader: BufReader::with_capacity(CHUNK_BYTES, reader),
            line: Vec::new(),
            is_refusing: false,
        }
    }

    /// Waits for a line, and gives it and all that have come with it, each with its length. The
    /// end of input is `UnexpectedEof`.
    pub(in crate::rpc) fn next_calls(&mut self) -> io::Result<Vec<(Call, usize)>> {
        let mut calls = Vec::new();
        loop {
            let is_whole = self.read_line()?;
            let text = self
                .line
                .strip_prefix(BYTE_ORDER_MARK)
                .unwrap_or(&self.line);
            match (is_whole, text.trim_ascii()) {
                (true, []) => {}
                (true, frame) => calls.push((Call::parse(frame), frame.len())),
                (false, _) => {
                    let most = Bounds::WIRE.max_bytes;
                    let why = format!("the frame is too long; send at most {most} bytes");
                    calls.push((Call::unparsable(&why), 0));
                }
            }
            if !self.reader.buffer().contains(&b'\n') {
                self.line.clear();
                self.line.shrink_to(CHUNK_BYTES);
                return Ok(calls);
            }
        }
    }

    /// False if the line was too long, and has been skipped.
    fn read_line(&mut self) -> io::Result<bool> {
        let limit = Bounds::WIRE.max_bytes + "\r\n".len();
        self.line.clear();
        let length = (self.reader.by_ref().take(limit as u64)).read_until(b'\n', &mut self.line)?;
        match length {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ if length < limit || self.line.ends_with(b"\n") => Ok(true),
            _ => self.reader.skip_until(b'\n').map(|_| false),
        }
    }
}
