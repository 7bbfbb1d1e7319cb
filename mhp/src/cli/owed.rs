//! Outcomes that an earlier command, or another process of the lab, has left unknown.

use std::time::Duration;

use crate::client::{Device, PersonsWord, Untyped};
use crate::record::{Error, ErrorKind};
use crate::request::Progress;

/// Fails while the device with this id owes an outcome.
///
/// `vouch` is told of each, and says whether a person gives their word to go on without it.
pub(super) fn clear(
    device: &Device<Untyped>,
    id: &str,
    vouch: impl Fn(&str) -> bool,
) -> Result<(), Error> {
    while let Some(owed) = device.collect() {
        let request = owed.origin().unwrap_or_else(|| "an earlier request".into());
        let why = format!("the outcome of {request} is unknown; it may have happened");
        let is_cleared = match owed.poll(Duration::ZERO) {
            Progress::Fenced(fenced) if vouch(&why) => {
                (fenced.recover_without_outcome(PersonsWord::given())).is_ok()
            }
            _ => false,
        };
        if !is_cleared {
            let message = format!(
                "{why}. Check the instrument, then run `mhp lab reset {id}` at a terminal, or with \
                 --yes"
            );
            return Err(Error::new(ErrorKind::DeviceFault, message));
        }
    }
    Ok(())
}
