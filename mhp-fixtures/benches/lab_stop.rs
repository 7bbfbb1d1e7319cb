//! Stopping 100 devices, each in a process of its own, against stopping the slowest of them.

use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mhp::lab::{Lab, Stopped};
use mhp::{Device, Vendor};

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

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().collect();
    if let [_, flag, ms] = &arguments[..]
        && flag == "--motor"
    {
        let time = Duration::from_millis(ms.parse()?);
        let motor = Device::builder(Motor).link(move || Ok(Brake(time)));
        return Ok(motor.simulated().main_with([]));
    }

    // Motor n brakes in n milliseconds.
    let (home, program) = (tempfile::tempdir()?, std::env::current_exe()?);
    let owner = (1..=DEVICES).fold(Lab::builder().home(home.path()), |lab, n| {
        lab.target(
            n.to_string(),
            format!("stdio:'{}' --motor {n}", program.display()),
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
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        times[0].push(time(1, &|| {
            Vec::from_iter(owner.estop(&DEVICES.to_string(), "bench"))
        })?);
        times[1].push(time(DEVICES, &|| owner.estop_all("bench"))?);
        times[2].push(time(DEVICES, &|| stranger.estop_all("bench"))?);
    }
    let medians = times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2]
    });
    println!("| Stop | Median | Against the slowest |\n|---|---|---|");
    let cases = [
        "The slowest alone",
        "All 100",
        "All 100, relayed by their owner",
    ];
    for (case, median) in cases.iter().zip(medians) {
        println!(
            "| {case} | {:.1} ms | {:.2}x |",
            median * 1e3,
            median / medians[0]
        );
    }
    Ok(ExitCode::SUCCESS)
}
