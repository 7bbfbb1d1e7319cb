//! Tests for a driver, with no instrument.

mod conformance;
mod transcript;

#[cfg(feature = "cli")]
pub(crate) use conformance::inputs::typical;
pub use conformance::{Conformance, Report, conformance};
pub use transcript::Transcript;

/// Lets the device run this handle's next request, and loses the reply on its way back.
pub fn lose_next_reply<D>(device: &crate::client::Device<D>) {
    let order = crate::sync::atomic::Ordering::SeqCst;
    device.shared.custody.loses_next_reply.store(true, order);
}
