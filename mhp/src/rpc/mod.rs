//! The MHP wire: its messages, and the transports that carry them.
//!
//! Every transport turns a frame into an [`Arrival`] as soon as it is read, and has that answered.

mod arrival;
#[cfg(feature = "lab")]
pub(crate) mod desk;
mod effect;
#[cfg(feature = "http")]
pub mod http;
mod message;
#[cfg(feature = "remote")]
mod remote;
mod stream;

pub(crate) use arrival::Arrival;
pub(crate) use message::Call;
#[cfg(feature = "remote")]
pub use remote::Remote;
pub(crate) use stream::{Pacing, Stream};
