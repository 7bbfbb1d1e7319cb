//! Whole commands, from a shell's point of view.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::programs;
use crate::python::Python;
use crate::race::{race, time};

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    race(
        "`mhp check`",
        "2x",
        11,
        &mut || finish(ours(scratch.path())?.arg("check").arg(&package)),
        &mut || finish(python.script("mhp-validate").arg(&package)),
    )
}

pub fn ours(scratch: &Path) -> Result<Command> {
    let mut mhp = Command::new(programs::path("mhp")?);
    mhp.env("MHP_HOME", scratch.join("ours"));
    Ok(mhp)
}

pub fn finish(command: &mut Command) -> Result<f64> {
    time(1, |_| {
        let output = command.output()?;
        ensure!(output.status.success(), "{command:?}: {output:?}");
        Ok(())
    })
}
