//! Lines of bounded length, as calls.

use std::io::{self, BufReader, Read};

use crate::codec::lines::read_frame;
use crate::rpc::Call;

const CHUNK_BYTES: usize = 32 << 10;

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
            match read_frame(&mut self.reader, &mut self.line)? {
                Ok([]) => {}
                Ok(frame) => calls.push((Call::parse(frame), frame.len())),
                Err(why) => calls.push((Call::unparsable(&why), 0)),
            }
            if !self.reader.buffer().contains(&b'\n') {
                self.line.clear();
                self.line.shrink_to(CHUNK_BYTES);
                return Ok(calls);
            }
        }
    }
}
