//! `mhp completions`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap_complete::Shell;

pub(super) fn print(shell: Shell, mut command: clap::Command) -> io::Result<ExitCode> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "mhp", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
