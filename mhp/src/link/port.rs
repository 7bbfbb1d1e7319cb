//! What carries a [`Line`](super::Line)'s text.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::{LineConfig, block};

/// Something that a [`Line`](super::Line) can open.
///
/// ```
/// use std::io::{self, ErrorKind};
/// use std::sync::{Arc, Mutex};
/// use std::time::Duration;
///
/// use mhp::link::{Connection, LineConfig, Port};
/// # use mhp::{Device, Line, Signal};
/// # #[derive(Device, Default)]
/// # #[device(class = "tester", link = Line)]
/// # struct Tester { #[signal(query = "42")] answer: Signal<u8> }
///
/// /// Gives back the last frame that it was sent.
/// #[derive(Default)]
/// struct Loopback(Mutex<Option<String>>);
///
/// impl Port for Loopback {
///     fn open(&self, _: &LineConfig) -> io::Result<Arc<dyn Connection>> {
///         Ok(Arc::new(Self::default()))
///     }
/// }
///
/// impl Connection for Loopback {
///     fn send(&self, text: &str) -> io::Result<()> {
///         *self.0.lock().unwrap() = Some(text.into());
///         Ok(())
///     }
///
///     fn receive(&self, _: Duration) -> io::Result<String> {
///         self.0.lock().unwrap().take().ok_or(ErrorKind::TimedOut.into())
///     }
/// }
///
/// let tester = Device::builder(Tester::default()).link(Loopback::default()).simulated().start()?;
/// assert_eq!(tester.read(Tester::ANSWER)?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Port: Send + Sync + 'static {
    /// Connects, and discards whatever the instrument said before.
    fn open(&self, config: &LineConfig) -> io::Result<Arc<dyn Connection>>;

    /// No real instrument is behind it.
    fn is_simulated(&self) -> bool {
        false
    }
}

/// An open [`Port`]. One thread may send while another waits to receive.
///
/// [`Port`] has an example.
pub trait Connection: Send + Sync {
    /// Writes one whole frame, adding its terminator. The stop waits for this, so it must give up
    /// soon. An error ends the connection.
    fn send(&self, text: &str) -> io::Result<()>;

    /// Writes several frames as [`send`](Self::send) does, in one write if it can.
    fn send_all(&self, texts: &[&str]) -> io::Result<()> {
        texts.iter().try_for_each(|text| self.send(text))
    }

    /// Reads one frame, without its terminator. [`io::ErrorKind::TimedOut`] leaves the connection
    /// usable; any other error ends it.
    fn receive(&self, timeout: Duration) -> io::Result<String>;

    /// Reads one definite-length block of up to `most` bytes, and adds its payload to `into`.
    ///
    /// By default the block is one frame, in which each character up to U+00FF is a byte.
    fn receive_block(&self, timeout: Duration, most: usize, into: &mut Vec<u8>) -> io::Result<()> {
        into.extend(block::from_text(&self.receive(timeout)?, most)?);
        Ok(())
    }

    /// Takes in what has arrived, without waiting, and fails if the other end has hung up. It is
    /// never called during a `receive`.
    fn poll(&self) -> io::Result<()> {
        Ok(())
    }

    /// Drops what was taken in and not received, and says whether any of it was text.
    fn discard(&self) -> bool {
        false
    }

    /// Frees the port for another `open`, and ends a `receive` that is under way.
    fn close(&self) {}
}

impl<P: Port> From<P> for Box<dyn Port> {
    fn from(port: P) -> Self {
        Box::new(port)
    }
}
