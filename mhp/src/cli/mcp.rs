//! `mhp mcp`: the lab, served to an agent.

use std::io;
use std::process::ExitCode;

use crate::lab::Lab;

#[derive(clap::Args)]
pub(super) struct Mcp {
    /// Devices to serve beside the fleet; a target is stdio:<command> or a URL
    #[arg(value_name = "NAME=TARGET", value_parser = named_target)]
    devices: Vec<(String, String)>,
}

impl Mcp {
    pub(super) fn run(self) -> io::Result<ExitCode> {
        let devices = self.devices.into_iter();
        let lab = devices.fold(Lab::builder(), |lab, (id, target)| lab.target(id, target));
        let lab = lab.name("mcp").open().map_err(io::Error::other)?;
        lab.serve_mcp().map(|()| ExitCode::SUCCESS)
    }
}

fn named_target(argument: &str) -> Result<(String, String), &'static str> {
    let is_target = |it: &str| matches!(it.split_once(':'), Some(("stdio" | "http" | "https", _)));
    match argument.split_once('=') {
        Some((name, target)) if is_target(target) => Ok((name.into(), target.into())),
        _ => Err("give NAME=stdio:<command>, or NAME=<URL>"),
    }
}
