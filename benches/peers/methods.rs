//! Finding, listing and saving methods, in one folder that both read.

use std::fs;

use anyhow::{Result, ensure};
use mhp::{Device, Package};
use mhp_fixtures::Speed;
use mhp_fixtures::gc::Gc;
use serde_json::{Value, json};

use crate::python::Python;
use crate::race::{medians, print_cost, race, time};

pub fn run(python: &Python) -> Result<()> {
    for (count, rounds) in [(100, 11), (10_000, 1)] {
        let scratch = tempfile::tempdir()?;
        let package = python.package("gc-01", scratch.path())?;
        let start = || -> Result<_> {
            let (builder, _) = Gc::simulated(Speed::default());
            Ok(builder.package(Package::open(&package)?).start()?)
        };
        let warm = start()?;
        (0..count).try_for_each(|number| save(&warm, number, 0).map(drop))?;
        // No project is named, so every folder must be searched.
        let find = json!({"compound": "compound-7"});
        ensure!(warm.query("methods/find", find.clone())?["choice"] == "one");

        for (method, params, is_cold, goal) in [
            ("methods/find", &find, true, "20x"),
            ("methods/list", &json!({}), true, "20x"),
            ("methods/find", &find, false, "300x"),
        ] {
            let mut ours = || {
                let device = if is_cold { start()? } else { warm.clone() };
                let calls = if is_cold { 1 } else { 100 };
                time(calls, |_| Ok(device.query(method, params.clone())?))
            };
            let mut theirs = || python.call("methods", json!([package, is_cold, method, params]));
            let case = format!(
                "`{method}` of {count}, {}",
                if is_cold { "cold" } else { "warm" }
            );
            race(&case, goal, rounds, &mut ours, &mut theirs)?;
        }
        if count == 100 {
            (1..2000).try_for_each(|version| save(&warm, 0, version).map(drop))?;
            let history = package.join("methods/project-0/method-0.history.jsonl");
            ensure!(fs::read_to_string(history)?.lines().count() == 1999);
            let (mut long, mut short) = (2000.., 1..);
            let [long, short] = medians(
                21,
                [
                    &mut || time(1, |_| save(&warm, 0, long.next().unwrap_or_default())),
                    &mut || time(1, |_| save(&warm, 1, short.next().unwrap_or_default())),
                ],
            )?;
            print_cost(
                "A save over 2,000 versions",
                long,
                ("over a few", short),
                "flat",
            );
        }
    }
    Ok(())
}

fn save(device: &Device<Gc>, number: usize, version: usize) -> Result<Value> {
    let program = json!([{"temp": 60, "hold_s": version}, {"temp": 200 + number % 100}]);
    let method = json!({
        "name": format!("method-{number}"),
        "project": format!("project-{}", number % 20),
        "action": "run_method",
        "compounds": [format!("compound-{number}")],
        "params": {"oven_program": program, "injection_volume_ul": 1.0},
    });
    Ok(device.query("methods/save", json!({"method": method}))?)
}
