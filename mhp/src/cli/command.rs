//! The command line, and the way to each subcommand.

use std::process::ExitCode;

use clap::Parser;

use super::check::Check;
use super::check_source::CheckSource;

/// Put lab instruments in front of AI agents and scripts.
#[derive(Parser)]
#[command(name = "mhp", version)]
enum Command {
    /// Check a device package, without its driver
    Check(Check),
    /// Check a controlled MCP declaration against its Python source, without running it
    CheckSource(CheckSource),
}

/// Runs the `mhp` command with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Check(check) => check.run(),
        Command::CheckSource(check) => check.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
