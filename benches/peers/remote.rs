//! The typed handle to another process: round trips, and how soon a wait returns.

use std::time::SystemTime;

use anyhow::{Context, Result};
use mhp::Device;
use mhp_fixtures::thermocycler::{Protocol, Step, Thermocycler};
use serde_json::json;

use crate::http::Server;
use crate::programs::{self, Lines, target};
use crate::python::Python;
use crate::race::{
    duration, medians, percentile, print_cost, print_figure, print_lead, race, time,
};
use crate::typed;

const ROUNDS: usize = 41;
const CALLS: usize = 500;

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    let device = Device::<Thermocycler>::connect(target(&programs::thermocycler(&package)?))?;
    let theirs = target(&python.server(&package));
    let (mut echo, request) = (Lines::echo()?, crate::controlled::request_line()?);
    let [ours, pythons, bare] = medians(
        ROUNDS,
        [
            &mut || time(CALLS, |_| Ok(device.read(Thermocycler::LID_CLOSED)?)),
            &mut || python.call("read", json!([theirs, CALLS, "lid_closed"])),
            &mut || time(CALLS, |_| echo.send(&request)?.receive().map(drop)),
        ],
    )?;
    print_lead("A read over stdio", ours, ("openmhp", pythons), "2x");
    print_cost("A read over stdio", ours, ("bare echo", bare), "");
    race(
        "A write over stdio",
        "2x",
        ROUNDS,
        &mut || typed::write(&device, CALLS),
        &mut || python.call("write", json!([theirs, CALLS])),
    )?;
    race(
        "Invoke to finished over stdio",
        "4x",
        11,
        &mut || typed::invoke(&device, CALLS),
        &mut || python.call("invoke", json!([theirs, 200])),
    )?;
    wake_ups("stdio", &device)?;
    let server = Server::ours(&package)?;
    wake_ups("HTTP", &Device::connect(server.url())?)
}

fn wake_ups(transport: &str, device: &Device<Thermocycler>) -> Result<()> {
    let lag = |_| {
        // Five milliseconds, at the simulator's speed.
        let steps = vec![Step {
            temp: 25.0,
            hold_s: 5.0,
        }];
        let run = Protocol { steps, cycles: 1 };
        let retired = (device.control()?.invoke(Thermocycler::RUN_PROTOCOL, run))
            .issue()?
            .settle()?;
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_secs_f64();
        Ok(now - retired.receipt().context("no receipt")?.finished)
    };
    let mut lags = (0..500).map(lag).collect::<Result<Vec<_>>>()?;
    let [median, p99] = [50, 99].map(|percent| duration(percentile(&mut lags, percent)));
    let case = format!("A job's end until `wait` returns, over {transport}");
    print_figure(&case, &format!("{median}, p99 {p99}"), "1 ms");
    Ok(())
}
