//! The typed client, in process. Ours speaks text to a simulator; theirs sets attributes.

use anyhow::{Context, Result};
use mhp::driver::{Driver, SettingKey};
use mhp::{Device, Package, Setting};
use mhp_fixtures::Speed;
use mhp_fixtures::thermocycler::{Protocol, Thermocycler};
use serde_json::json;

use crate::python::Python;
use crate::race::{medians, print_cost, race, time};

const ROUNDS: usize = 21;
const CALLS: usize = 5000;

/// A setting that is only kept, as Python's is.
#[derive(Device, Default)]
#[device(class = "lid")]
struct Lid {
    #[setting(cell)]
    heater: Setting<bool>,
}

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    let builder = || -> Result<_> {
        let (builder, _) = Thermocycler::simulated(Speed::default());
        Ok(builder.package(Package::open(&package)?))
    };
    let (device, theirs) = (builder()?.start()?, format!("pkg:{}", package.display()));

    race(
        "A read over the link",
        "10x",
        ROUNDS,
        &mut || time(CALLS, |_| Ok(device.read(Thermocycler::LID_CLOSED)?)),
        &mut || python.call("read", json!([theirs, CALLS, "lid_closed"])),
    )?;
    race(
        "A read of a cell",
        "10x",
        ROUNDS,
        &mut || time(CALLS, |_| Ok(device.read(Thermocycler::CYCLE)?)),
        &mut || python.call("read", json!([theirs, CALLS, "cycle"])),
    )?;
    let lid = Device::builder(Lid::default()).simulated().start()?;
    race(
        "A write to a cell",
        "10x",
        ROUNDS,
        &mut || toggle(&lid, Lid::HEATER, CALLS),
        &mut || python.call("write", json!([theirs, CALLS])),
    )?;
    race(
        "A write over the link",
        "10x",
        ROUNDS,
        &mut || write(&device, CALLS),
        &mut || python.call("write", json!([theirs, CALLS])),
    )?;
    race(
        "Invoke to finished",
        "4x",
        ROUNDS,
        &mut || invoke(&device, CALLS),
        &mut || python.call("invoke", json!([theirs, 100])),
    )?;
    let protocol = crate::calls::long_protocol();
    let typed: Protocol = serde_json::from_value(protocol.clone())?;
    let dry_run = |_| {
        let request = (device.control()?).invoke(Thermocycler::RUN_PROTOCOL, typed.clone());
        Ok(request.dry_run()?)
    };
    race(
        "A dry run of 250 steps",
        "2x",
        ROUNDS,
        &mut || time(50, dry_run),
        &mut || python.call("dry_run", json!([theirs, 50, protocol])),
    )?;
    race(
        "Package load",
        "10x",
        ROUNDS,
        &mut || time(20, |_| Ok(Package::open(&package)?)),
        &mut || python.call("load", json!([package, 5])),
    )?;

    let marked = || Ok::<_, anyhow::Error>(builder()?.state(scratch.path()).start()?);
    for (case, count) in [
        ("One write that syncs the marker", 1),
        ("A write in a burst of 5,000", CALLS),
    ] {
        let [with, without] = medians(
            ROUNDS,
            [&mut || write(&marked()?, count), &mut || {
                write(&builder()?.start()?, count)
            }],
        )?;
        print_cost(case, with, ("no marker", without), "");
    }
    Ok(())
}

pub fn invoke(device: &Device<Thermocycler>, count: usize) -> Result<f64> {
    let mut control = Some(device.control()?);
    time(count, |_| {
        let request = control.take().context("no control")?;
        control = Some(request.invoke(Thermocycler::CLOSE_LID, ()).run()?.0);
        Ok(())
    })
}

pub fn write(device: &Device<Thermocycler>, count: usize) -> Result<f64> {
    toggle(device, Thermocycler::LID_HEATER, count)
}

fn toggle<D: Driver>(device: &Device<D>, key: SettingKey<D, bool>, count: usize) -> Result<f64> {
    let mut control = Some(device.control()?);
    time(count, |index| {
        let request = control.take().context("no control")?;
        control = Some(request.write(key, index % 2 == 0).run()?);
        Ok(())
    })
}
