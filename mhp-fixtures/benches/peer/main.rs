//! mhp beside Python `openmhp`, in one run. `MHP_PYTHON` names a Python that has it.
//!
//! Arguments choose the suites; with none, all run.

mod directory;
mod mcp;
mod methods;
mod python;
mod race;
mod stdio;
mod typed;

use anyhow::Result;

use python::Python;

type Suite = fn(&Python) -> Result<()>;

const SUITES: [(&str, Suite); 5] = [
    ("typed", typed::run),
    ("stdio", stdio::run),
    ("methods", methods::run),
    ("directory", directory::run),
    ("mcp", mcp::run),
];

fn main() -> Result<()> {
    let chosen: Vec<String> = (std::env::args().skip(1))
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let python = Python::start()?;
    race::print_header();
    for (name, run) in SUITES {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            run(&python)?;
        }
    }
    Ok(())
}
