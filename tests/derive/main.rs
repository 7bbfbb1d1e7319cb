//! What `#[derive(Device)]` makes of a declaration, seen from the instrument and from a caller.

mod cells;
mod channels;
mod declaration;
mod replies;
mod stops;
mod templates;

use mhp::testing::Transcript;
use mhp::{Device, Driver, Line};

/// The driver, on an instrument that answers `ID?` and otherwise follows the transcript.
fn start<D: Driver<Link = Line>>(driver: D) -> (Device<D>, Transcript) {
    let instrument = Transcript::new().whenever("ID?", "BENCH");
    let device = Device::builder(driver).link(instrument.clone()).start();
    (device.unwrap(), instrument)
}

/// Why the driver does not start.
fn refusal<D: Driver<Link = Line>>(driver: D) -> String {
    let started = Device::builder(driver).link(Transcript::new()).start();
    started.map(drop).unwrap_err().to_string()
}

#[track_caller]
fn assert_says(message: impl ToString, expected: &str) {
    let message = message.to_string();
    assert!(
        message.contains(expected),
        "{expected:?} is not in {message:?}"
    );
}
