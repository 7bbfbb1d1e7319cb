//! The way from a driver to its instrument.
//!
//! The runtime owns a driver's [`Link`] and lends it out: as a [`Reader`] to read handlers, as a
//! [`Control`](crate::Control) to handlers of effects once the gates have passed, and as a
//! [`Stopper`] to the stop. So a test can put a transcript or a [`Simulator`] under the real driver.
//!
//! | The instrument speaks | Link | What you supply |
//! |---|---|---|
//! | lines of text | [`Line`] | a [`Dialect`], if it has a handshake of its own |
//! | SCPI | [`Scpi`] | |
//! | a vendor's library | [`Vendor`] | an [`Sdk`] that opens it |
//! | through a person | [`Operator`] | |
//! | nothing that mhp sees | [`NoLink`] | |
//!
//! ```
//! use mhp::link::Simulator;
//! use mhp::{Control, Device, Fault, Line, Reader, Setting, Signal, Stopper};
//!
//! #[derive(Device, Default)]
//! #[device(class = "lamp", link = Line, sync = "ID?", estop = Self::off, stopped = (query = "DARK?"))]
//! struct Lamp {
//!     #[signal(unit = "W", read = Self::power)]
//!     power: Signal<f64>,
//!     #[setting(write = Self::switch)]
//!     lit: Setting<bool>,
//! }
//!
//! impl Lamp {
//!     fn power(&self, line: &Reader<Line>) -> Result<f64, Fault> {
//!         Ok(line.query::<f64>("VOLTS?")? * line.query::<f64>("AMPS?")?)
//!     }
//!
//!     fn switch(&self, line: Control<Line>, lit: bool) -> Result<(), Fault> {
//!         line.command(if lit { "ON" } else { "OFF" }).run()?;
//!         Ok(())
//!     }
//!
//!     fn off(&self, line: &Stopper<Line>) -> Result<(), Fault> {
//!         line.command("OFF")
//!     }
//! }
//!
//! let instrument = Simulator::new(|line| match line {
//!     "ID?" => Some("LAMP".into()),
//!     "VOLTS?" => Some("12".into()),
//!     "AMPS?" | "DARK?" => Some("1".into()),
//!     _ => None,
//! });
//! let lamp = Device::builder(Lamp::default()).link(instrument).start()?;
//! lamp.control()?.write(Lamp::LIT, true).run()?;
//! assert_eq!(lamp.read(Lamp::POWER)?, 12.0);
//! lamp.estop("too bright")?.observe()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod block;
mod channel;
mod config;
mod dialect;
mod effect;
mod fault;
mod framed;
mod guidance;
mod line;
mod loan;
mod no_link;
mod operator;
mod port;
mod reply;
mod resync;
mod scpi;
mod serial;
mod setup;
mod simulator;
mod tap;
mod tcp;
mod text;
mod vendor;
mod wire;

pub(crate) use config::unescape;
pub use config::{Flow, LineConfig, Parity};
pub use dialect::{Dialect, Plain};
pub(crate) use effect::Carried;
pub use effect::{Effect, Exchange};
pub use fault::Fault;
pub use line::Line;
pub(crate) use loan::{Lender, Loan, Permit, Rehearsal};
pub use loan::{Reader, Stopper};
pub use no_link::NoLink;
pub use operator::Operator;
pub use port::{Connection, Port};
pub(crate) use reply::{parse_reply, tolerance};
pub use scpi::{Batch, Scpi, ScpiDialect};
pub(crate) use setup::Setup;
pub use simulator::Simulator;
pub(crate) use tap::{Moment, Tap};
pub use text::Command;
pub use text::TextLink;
pub use vendor::{Opener, Sdk, Vendor};
pub use wire::Wire;

use crate::request::Target;

/// The way to an instrument: [`Line`], [`Vendor`], [`Operator`] or [`NoLink`].
///
/// A link opens on first use, reopens without replaying anything, and is locked per exchange.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a link",
    note = "use `Line` or `Scpi` for text over TCP or serial, or `Vendor<YourSdk>` round a library"
)]
pub trait Link: Target<Right = Reader<Self>> + Send + Sync + Sized {
    /// What can stand in for the configured way to the instrument.
    type Transport;

    /// The blocks of `descriptor.yaml` that may configure it.
    #[doc(hidden)]
    const BLOCKS: &[&str];

    /// It sees each effect leave. Otherwise a whole handler counts as one effect.
    #[doc(hidden)]
    const SEES_EFFECTS: bool = true;

    /// A stop is observed at most twice, all within its observation's patience.
    #[doc(hidden)]
    const FINITE_STOP: bool = false;

    /// Does no I/O.
    #[doc(hidden)]
    fn build(setup: Setup, transport: Option<Self::Transport>) -> Result<Self, String>;

    #[doc(hidden)]
    fn is_connected(&self) -> bool;

    /// Opens it, if it is closed, and causes no effect.
    #[doc(hidden)]
    fn reach(_: &Reader<Self>) -> Result<(), Fault> {
        Ok(())
    }

    #[doc(hidden)]
    fn is_simulated(&self) -> bool {
        false
    }

    /// Runs `commit` unless the far end is lost for good. It is called under the runtime's lock.
    #[doc(hidden)]
    fn while_live(&self, commit: &mut dyn FnMut()) -> Result<(), String> {
        commit();
        Ok(())
    }

    /// The device has shut down.
    #[doc(hidden)]
    fn close(&self) {}

    /// Does what can be done for a stop when the driver declares none.
    #[doc(hidden)]
    fn lacks_stop(_: &Stopper<Self>) {}

    /// Collects what the instrument has said to the stop, if that takes no waiting for a turn.
    #[doc(hidden)]
    fn confirm_stop(_: &Stopper<Self>) -> Result<(), Fault> {
        Ok(())
    }
}
