//! Stopping 100 devices, each in a process of its own, against stopping the slowest of them.

use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mhp::lab::{Lab, Stopped};
use mhp::{Device, Vendor};

use crate::python::Python;
use crate::race::{medians, print_cost};

pub const AS_MOTOR: &str = "as-motor";
const DEVICES: u64 = 100;
const ROUNDS: usize = 11;

/// Takes this long to brake.
struct Brake(Duration);

impl mhp::link::Sdk for Brake {
    type Config = serde_json::Value;

    fn open(_: &Self::Config) -> Result<Self, mhp::Fault> {
        Ok(Self(Duration::ZERO))
    }
}

#[derive(Device)]
#[device(class = "motor", link = Vendor<Brake>, stopped = |_, link| link.observe(|_| Ok(true)))]
#[device(estop = |_, link| link.effect(|brake| { sleep(brake.0); Ok(()) }))]
struct Motor;

pub fn motor(milliseconds: u64) -> ExitCode {
    let brake = move || Ok(Brake(Duration::from_millis(milliseconds)));
    Device::builder(Motor).link(brake).simulated().main_with([])
}

pub fn run(_: &Python) -> Result<()> {
    // Motor n brakes in n milliseconds.
    let (home, program) = (tempfile::tempdir()?, std::env::current_exe()?);
    let owner = (1..=DEVICES).fold(Lab::builder().home(home.path()), |lab, n| {
        lab.target(
            n.to_string(),
            format!("stdio:'{}' {AS_MOTOR} {n}", program.display()),
        )
    });
    let owner = owner.open()?;
    let ids = owner.ids()?;
    ids.iter().try_for_each(|id| owner.device(id).map(drop))?;
    let stranger = Lab::builder().home(home.path()).open()?;

    let time = |count: u64, stop: &dyn Fn() -> Vec<Stopped>| {
        let began = Instant::now();
        let answers = stop();
        let took = began.elapsed().as_secs_f64();
        ensure!(
            answers.iter().filter(|it| it.report.stopped).count() as u64 == count,
            "{answers:?}"
        );
        let reset = |id| anyhow::Ok(owner.device(id)?.control()?.reset().run().map(drop)?);
        // A reset stops the motor once more.
        std::thread::scope(|scope| {
            let resets: Vec<_> = answers
                .iter()
                .map(|it| scope.spawn(|| reset(&it.device)))
                .collect();
            resets
                .into_iter()
                .try_for_each(|it| it.join().expect("a reset does not panic"))
        })?;
        Ok(took)
    };
    let [slowest, all, relayed] = medians(
        ROUNDS,
        [
            &mut || {
                time(1, &|| {
                    Vec::from_iter(owner.estop(&DEVICES.to_string(), "bench"))
                })
            },
            &mut || time(DEVICES, &|| owner.estop_all("bench")),
            &mut || time(DEVICES, &|| stranger.estop_all("bench")),
        ],
    )?;
    for (case, ours) in [
        ("Stopping 100 devices", all),
        ("The same, from another client", relayed),
    ] {
        print_cost(case, ours, ("the slowest alone", slowest), "about as long");
    }
    Ok(())
}
