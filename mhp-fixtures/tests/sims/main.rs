//! The simulated instruments, in this process and behind `mhp-sim`.

mod chromatography;
mod command_line;
mod gates;
mod instruments;
mod methods;
mod python;
mod rehearsals;
mod restart;
#[cfg(unix)]
mod rigol;
mod sim;

use std::time::{Duration, Instant};

/// Far longer than anything here takes, so that only a hang meets it.
const PATIENCE: Duration = Duration::from_secs(30);

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}
