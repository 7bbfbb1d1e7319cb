//! How an instrument converses.

use std::borrow::Cow;

use super::{Fault, LineConfig, Wire};

/// An instrument's handshake: what is sent and heard for one query or one command.
///
/// The defaults are [`Plain`]. The line does the rest: locking, the stop, and getting back in step.
///
/// ```
/// use mhp::link::{Dialect, Simulator};
/// use mhp::{Device, Fault, Line, Signal};
///
/// /// Each reply comes as `= value`.
/// enum Prefixed {}
///
/// impl Dialect for Prefixed {
///     fn decode(frame: String) -> Result<String, Fault> {
///         let value = frame.strip_prefix("= ").map(str::to_owned);
///         value.ok_or_else(|| Fault::new(format_args!("{frame:?} is no reply")))
///     }
/// }
///
/// #[derive(Device, Default)]
/// #[device(class = "balance", link = Line<Prefixed>)]
/// struct Balance {
///     #[signal(unit = "g", query = "MASS")]
///     mass: Signal<f64>,
/// }
///
/// let instrument = Simulator::new(|_| Some("= 1.25".into()));
/// let balance = Device::builder(Balance::default()).link(instrument).start()?;
/// assert_eq!(balance.read(Balance::MASS)?, 1.25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a dialect",
    note = "implement `mhp::link::Dialect` for it, or write `Line` alone for plain lines"
)]
pub trait Dialect: Send + Sync + 'static {
    /// Fixes whatever the handshake depends on, after the package has had its say.
    fn configure(_config: &mut LineConfig) {}

    /// Puts an address, a checksum or the like round each frame that is sent, the stop's too.
    ///
    /// It must depend on nothing but `text`, and may be called more than once for a frame.
    fn encode(text: &str) -> Cow<'_, str> {
        text.into()
    }

    /// Takes the same off each frame that is heard, echoes and blocks aside. `ack`, `nak` and
    /// `sync_reply` are held against what it gives. An error means a garbled frame, never a refusal.
    fn decode(frame: String) -> Result<String, Fault> {
        Ok(frame)
    }

    /// Asks, and gives the answer. Leave the changing of text to [`encode`](Self::encode) and
    /// [`decode`](Self::decode), or the line cannot tell `sync` and its answer from other frames.
    fn query(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        wire.send(text)?;
        wire.receive()
    }

    /// Runs before each command, in the same turn. What it sends is trusted to have no effect.
    fn before_command(_wire: &mut Wire<'_, '_>) -> Result<(), Fault> {
        Ok(())
    }

    /// Sends a command that has no answer. A definite no is [`Fault::rejected`].
    fn command(wire: &mut Wire<'_, '_>, text: &str) -> Result<(), Fault> {
        wire.send(text)?;
        wire.acknowledged()
    }

    /// Sends a command that has an answer, and gives it.
    fn command_with_reply(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        Self::query(wire, text)
    }
}

/// One line out and, for a query, one line back.
#[derive(Debug)]
pub enum Plain {}

impl Dialect for Plain {}
