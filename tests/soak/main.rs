//! Many callers, jobs, stops, lost frames and kills at once, over loopback and pipes.

mod callers;
#[path = "../fuzz/dice.rs"]
mod dice;
mod instrument;
#[path = "../remote/proxy.rs"]
#[allow(dead_code, reason = "the rest is for the remote handle's tests")]
mod proxy;
mod server;
mod stages;
mod stdio_lab;
mod usage;
mod witness;

use std::time::{Duration, Instant};

use libtest_mimic::{Arguments, Trial};

const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
fn await_that(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "never came about: {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn main() {
    server::enter();
    // A caller that fails ends the run; the others would wait for it.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |failure| {
        report(failure);
        std::process::exit(101);
    }));
    stdio_lab::enter();
    let soak = Trial::test("nothing_is_repeated_lost_misreported_or_leaked", || {
        stages::run();
        Ok(())
    });
    let trials = Vec::from_iter(cfg!(target_os = "linux").then_some(soak));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
