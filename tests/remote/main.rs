//! The remote handle, over real pipes and loopback sockets.

/// The named functions as tests, or with `each` as one test for each transport.
macro_rules! trials {
    ($($test:ident,)* $(; each: $($both:ident,)+)?) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            let name = |test| format!("{}::{test}", module_path!().trim_start_matches("remote::"));
            vec![
                $(crate::trial(name(stringify!($test)), $test),)*
                $($(
                    crate::trial(name(stringify!($both)) + "::stdio", || $both(Over::Stdio)),
                    crate::trial(name(stringify!($both)) + "::http", || $both(Over::Http)),
                )+)?
            ]
        }
    };
}

mod artifacts;
mod child;
mod connecting;
mod leases;
mod losses;
mod proxy;
mod python;
mod requests;
#[path = "../wire/stirrer.rs"]
mod rig;
mod served;

use libtest_mimic::{Arguments, Trial};

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn main() {
    child::enter();
    let ours = [
        connecting::trials(),
        requests::trials(),
        artifacts::trials(),
        leases::trials(),
        losses::trials(),
    ];
    let theirs = python::trials().into_iter();
    let theirs = theirs.map(|trial| trial.with_ignored_flag(true));
    let trials = ours.into_iter().flatten().chain(theirs).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
