//! The client's requests, and the moment that they end.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::fs::File;
use tokio::io::{AsyncRead, ReadBuf};

use super::bench::Bench;

/// At the end of input rmcp waits up to five seconds for the calls that are under way, and does not
/// tell them. A script must not go on driving for that long.
pub(super) struct Input(pub(super) File, pub(super) Arc<Bench>);

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.0).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.1.end_scripts();
        }
        Poll::Ready(read)
    }
}
