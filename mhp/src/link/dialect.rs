//! How an instrument converses.

use serde::Deserialize;

use super::{Fault, Wire};

/// An instrument's handshake: what is sent and heard for one query or one command.
///
/// The defaults are [`Plain`]. The line does the rest: locking, the stop, and getting back in step.
pub trait Dialect: Send + Sync + 'static {
    /// Fixes whatever the handshake depends on, after the package has had its say.
    fn configure(_config: &mut LineConfig) {}

    /// Asks, and gives the answer.
    fn query(wire: &mut Wire<'_, '_>, text: &str) -> Result<String, Fault> {
        wire.send(text)?;
        wire.receive()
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

/// A [`Line`](super::Line)'s settings: the driver's, under the descriptor's `serial:` block, under
/// `config.json`, under `--link`.
#[derive(Clone, Debug, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LineConfig {
    /// Where the instrument is.
    pub address: Option<String>,
    /// Seconds to wait for a reply.
    pub timeout: f64,
    /// A query whose answer no other query gives. It checks identity, settles a command that has
    /// no reply, and gets the line back in step after a timeout.
    pub sync: Option<String>,
    /// How the answer to `sync` begins. Without it, the first answer is the standard.
    pub sync_reply: Option<String>,
    /// The reply to every command that the instrument takes.
    pub ack: Option<String>,
    /// How a reply begins when the instrument has refused, and done nothing.
    pub nak: Option<String>,
    /// Characters that would start a second command, and so are never sent.
    pub separators: String,
}

impl Default for LineConfig {
    fn default() -> Self {
        Self {
            address: None,
            timeout: 2.0,
            sync: None,
            sync_reply: None,
            ack: None,
            nak: None,
            separators: ";".into(),
        }
    }
}
