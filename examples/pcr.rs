//! Runs a 30-cycle PCR on a simulated thermocycler, and survives a lost reply on the way.
//!
//! Give it a target, such as `stdio:mhp-sim thermocycler` or `http://127.0.0.1:8765`, and the same
//! code drives a thermocycler in another process.

use std::time::Duration;

use anyhow::{Result, bail};
use mhp::{Device, Progress, RunError};
use mhp_fixtures::Speed;
use mhp_fixtures::thermocycler::{Protocol, Step, Thermocycler};

fn thermocycler() -> Result<Device<Thermocycler>> {
    Ok(match std::env::args().nth(1) {
        Some(target) => Device::connect(target)?,
        None => Thermocycler::simulated(Speed::default()).0.start()?,
    })
}

fn main() -> Result<()> {
    let device = thermocycler()?;
    let cycler = device.control()?;
    let cycler = cycler.write(Thermocycler::LID_HEATER, true).run()?;

    let steps = [(95.0, 15.0), (58.0, 20.0), (72.0, 30.0)];
    let steps = steps.map(|(temp, hold_s)| Step { temp, hold_s }).into();
    let request = cycler.invoke(Thermocycler::RUN_PROTOCOL, Protocol { steps, cycles: 30 });

    mhp::testing::lose_next_reply(&device);
    let Err(RunError::Fenced(fenced)) = request.issue()?.wait() else {
        bail!("the reply was meant to be lost");
    };
    println!("{fenced}");

    // A second run would ruin the plate, and asking for one would not compile: `fenced` holds the
    // only `Control`. So ask the device what became of the first.
    let mut progress = fenced.reconcile();
    while let Progress::Pending(run) = progress {
        let job = run.job()?;
        let bar = "#".repeat((job.progress * 30.0) as usize);
        let cycle = device.read(Thermocycler::CYCLE)?;
        let block = device.read(Thermocycler::BLOCK_TEMPERATURE)?;
        println!("{} [{bar:<30}] cycle {cycle:>2}, {block:.0} °C", job.id);
        progress = run.poll(Duration::from_millis(250));
    }
    let (cycler, cycled) = progress.wait()?;
    let _cycler = cycler.write(Thermocycler::TARGET_TEMPERATURE, 4.0).run()?;

    let (cycles, runs) = (cycled.cycles_completed, device.jobs()?.len());
    println!("{cycles} cycles in {runs} run; now cooling to 4 °C");
    Ok(())
}
