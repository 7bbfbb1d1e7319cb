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

use std::process::ExitCode;

use anyhow::Result;

use python::Python;

type Suite = fn(&Python) -> Result<()>;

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
        args => {
            programs::build()?;
            let python = Python::start()?;
            let is_all = args.iter().all(|arg| arg.starts_with('-'));
            for (name, run) in SUITES.iter().filter(|it| is_all || args.contains(&it.0)) {
                race::print_header(name);
                run(&python)?;
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}
