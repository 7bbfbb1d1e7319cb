//! The command line, and the way to each subcommand.

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use super::check::Check;
use super::check_source::CheckSource;
use super::completions;
use super::device::DeviceCommand;
use super::new::New;

/// Put lab instruments in front of AI agents and scripts.
#[derive(Parser)]
#[command(name = "mhp", version)]
enum Command {
    #[command(flatten)]
    Device(Box<DeviceCommand>),
    /// Check a device package, without its driver
    Check(Check),
    /// Check a controlled MCP declaration against its Python source, without running it
    CheckSource(CheckSource),
    /// Serve the lab to an agent, as an MCP server on standard input and output
    Mcp(super::mcp::Mcp),
    /// Serve a directory of device cards, on standard input and output or over HTTP
    Directory(super::directory::ServeDirectory),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Keep the fleet of devices under $MHP_HOME, and stop them
    #[command(subcommand)]
    Lab(super::lab::Command),
    /// Read the run log
    #[command(subcommand)]
    Runs(super::runs::Command),
    /// Write a driver crate, with its package inside
    New(New),
}

/// Runs the `mhp` command with this process's arguments.
pub fn run() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Device(command) => Ok(command.run()),
        Command::Check(check) => check.run(),
        Command::CheckSource(check) => check.run(),
        Command::Mcp(mcp) => mcp.run(),
        Command::Directory(directory) => Ok(directory.run()),
        Command::Completions { shell } => completions::print(shell, Command::command()),
        Command::Lab(command) => command.run().map_err(std::io::Error::other),
        Command::Runs(command) => command.run().map_err(std::io::Error::other),
        Command::New(new) => new.run(),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
