//! Every feature through each interface, beside Python `openmhp` and the physical floor.
//!
//! `MHP_PYTHON` names a Python that has the packages of `.ci/requirements.txt`. Arguments choose
//! the suites; with none, all run. It prints the tables of `docs/performance.md`.

mod build;
mod calls;
mod command;
mod controlled;
mod directory;
mod fleet;
mod http;
mod links;
mod mcp;
mod methods;
mod programs;
mod python;
mod race;
mod remote;
mod stdio;
mod typed;
mod waveform;

use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};

use python::Python;

type Suite = fn(&Python) -> Result<()>;

const AS_SUITE: &str = "as-suite";
const SUITES: [(&str, Suite); 14] = [
    ("typed", typed::run),
    ("stdio", stdio::run),
    ("remote", remote::run),
    ("http", http::run),
    ("calls", calls::run),
    ("command", command::run),
    ("mcp", mcp::run),
    ("methods", methods::run),
    ("directory", directory::run),
    ("fleet", fleet::run),
    ("links", links::run),
    ("waveform", waveform::run),
    ("controlled", controlled::run),
    ("build", build::run),
];

fn main() -> Result<ExitCode> {
    controlled::enter_child();
    let args: Vec<String> = std::env::args().skip(1).collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [programs::AS_ECHO] => controlled::echo(0)?,
        [http::AS_FLOOR, port] => http::floor(port.parse()?)?,
        [fleet::AS_MOTOR, milliseconds] => return Ok(fleet::motor(milliseconds.parse()?)),
        [AS_SUITE, chosen] => {
            let python = Python::start()?;
            let mut suites = SUITES.iter().filter(|(name, _)| name == chosen);
            suites.try_for_each(|(_, run)| run(&python))?;
        }
        args => {
            programs::build()?;
            let is_all = args.iter().all(|arg| arg.starts_with('-'));
            for (name, _) in SUITES.iter().filter(|it| is_all || args.contains(&it.0)) {
                race::print_header(name);
                // In a process of its own, or a peak would hide in the heap that another left.
                let mut suite = Command::new(std::env::current_exe()?);
                ensure!(
                    suite.args([AS_SUITE, name]).status()?.success(),
                    "{name} failed"
                );
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
