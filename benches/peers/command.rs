//! Whole commands, from a shell's point of view.

use std::process::Command;

use anyhow::{Result, ensure};

use crate::http::Server;
use crate::programs;
use crate::python::Python;
use crate::race::{race, time};

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    let (ours, theirs) = (Server::ours(&package)?, Server::pythons(python)?);
    let mhp = |args: &[&str]| {
        let mut command = Command::new(programs::path("mhp")?);
        finish(command.env("MHP_HOME", scratch.path()).args(args))
    };
    for (verb, args) in [("read", &["lid_closed"][..]), ("describe", &[])] {
        race(
            &format!("`mhp {verb}` over HTTP"),
            "2x",
            11,
            &mut || mhp(&[&[verb, &ours.url()], args].concat()),
            &mut || finish(python.script("mhp").args([&theirs.url(), verb]).args(args)),
        )?;
    }
    race(
        "`mhp check`",
        "2x",
        11,
        &mut || mhp(&["check", &package.to_string_lossy()]),
        &mut || finish(python.script("mhp-validate").arg(&package)),
    )
}

fn finish(command: &mut Command) -> Result<f64> {
    time(1, |_| {
        let output = command.output()?;
        ensure!(output.status.success(), "{command:?}: {output:?}");
        Ok(())
    })
}
