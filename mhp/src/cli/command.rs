//! The command line, and the way to each subcommand.

use std::process::ExitCode;

use clap::Parser;

use super::check::Check;

/// Put lab instruments in front of AI agents and scripts.
#[derive(Parser)]
#[command(name = "mhp", version)]
enum Command {
    /// Check a device package, without its driver
    Check(Check),
}

/// Runs the `mhp` command with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(check) => check.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
