//! Tests for a driver, with no instrument.
//!
//! All but [`lose_next_reply`] needs the feature `testing`. `Transcript` and `conformance` each have
//! an example.

#[cfg(feature = "testing")]
mod conformance;
#[cfg(feature = "testing")]
mod transcript;

#[cfg(feature = "testing")]
pub(crate) use conformance::inputs::typical;
#[cfg(feature = "testing")]
pub use conformance::{Conformance, Report, conformance};
#[cfg(feature = "testing")]
pub use transcript::Transcript;

/// Lets the device run this handle's next request, and loses the reply on its way back.
///
/// [`Fenced`](crate::Fenced) has an example.
pub fn lose_next_reply<D>(device: &crate::client::Device<D>) {
    let order = crate::sync::atomic::Ordering::SeqCst;
    device.shared.custody.loses_next_reply.store(true, order);
}
