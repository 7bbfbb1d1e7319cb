//! What carries a [`Line`](super::Line)'s text.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::LineConfig;

/// Something that a [`Line`](super::Line) can open.
pub trait Port: Send + Sync + 'static {
    /// Connects, and discards whatever the instrument said before.
    fn open(&self, config: &LineConfig) -> io::Result<Arc<dyn Connection>>;

    /// No real instrument is behind it.
    fn is_simulated(&self) -> bool {
        false
    }
}

/// An open [`Port`]. One thread may send while another waits to receive.
pub trait Connection: Send + Sync {
    /// Writes one whole frame, adding its terminator.
    fn send(&self, text: &str) -> io::Result<()>;

    /// Reads one frame, without its terminator. [`io::ErrorKind::TimedOut`] leaves the connection
    /// usable; any other error ends it.
    fn receive(&self, timeout: Duration) -> io::Result<String>;
}

impl<P: Port> From<P> for Box<dyn Port> {
    fn from(port: P) -> Self {
        Box::new(port)
    }
}
