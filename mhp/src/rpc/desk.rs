//! Serving something that only answers questions, and so needs no lanes for stops.

use std::io::{self, Read, Write};

use serde_json::Value;

use super::Call;
use super::message::write_reply;
use super::stream::input::Input;
use crate::record::Error;
use crate::runtime::Params;

pub(crate) trait Desk {
    fn answer(&self, method: &str, params: Params) -> Result<Value, Error>;
}

/// Appends the reply, if the call wants one.
pub(super) fn reply(desk: &impl Desk, call: Call, out: &mut Vec<u8>) {
    let answer = (call.params).and_then(|params| desk.answer(&call.method, params));
    write_reply(out, call.id.as_ref(), answer);
}

/// Answers each line in turn, until `input` ends.
pub(crate) fn serve(
    desk: &impl Desk,
    input: impl Read + Send + 'static,
    mut output: impl Write,
) -> io::Result<()> {
    let mut input = Input::new(Box::new(input));
    while let Ok(calls) = input.next_calls() {
        for (call, _) in calls {
            let mut line = Vec::new();
            reply(desk, call, &mut line);
            if !line.is_empty() {
                line.push(b'\n');
                output.write_all(&line)?;
                output.flush()?;
            }
        }
    }
    Ok(())
}
