//! The owned stdio transport, over real pipes to a real child.

/// The named functions as tests. One that is left out shows as dead code.
macro_rules! trials {
    ($($test:ident,)+) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            vec![$(crate::rig::trial(module_path!(), stringify!($test), $test)),+]
        }
    };
}

mod ceilings;
mod closing;
mod exchanges;
mod puppet;
mod rejections;
mod rig;
mod starting;

fn main() {
    puppet::enter_helpers();
    mhp::controlled::stdio::enter_child(puppet::serve);
    let trials = [
        starting::trials(),
        exchanges::trials(),
        rejections::trials(),
        ceilings::trials(),
        closing::trials(),
    ];
    let trials = trials.into_iter().flatten().collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit();
}
