//! `mhp directory`: the fleet's cards, or a manifest's, served as `directory/*`.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use parking_lot::Mutex;

use crate::client::{Device, Untyped};
use crate::lab::Lab;
use crate::lab::directory::{Directory, Entry};
use crate::program::listen::{Listen, Listener};
use crate::program::{Failure, exit_code};
use crate::record::{DeviceState, Error};

/// The most connections that are kept from one ping to the next.
const MOST_KEPT: usize = 256;

#[derive(clap::Args)]
pub(super) struct ServeDirectory {
    /// A JSON array of {card, target} [default: the fleet, as it is now]
    manifest: Option<PathBuf>,
    /// Serve at PORT on loopback, or at IP:PORT, and print the URL
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// The bearer token that callers must show [default: $MHP_TOKEN, else none]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The server's certificate chain, as PEM
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// Its private key, as PEM
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// A proxy in front of this server supplies TLS
    #[arg(long)]
    behind_proxy: bool,
}

impl ServeDirectory {
    pub(super) fn run(self) -> ExitCode {
        exit_code(self.serve())
    }

    fn serve(self) -> Result<(), Failure> {
        let listen = Listen {
            address: self.http,
            token_file: self.token_file,
            certificate: self.tls_cert,
            key: self.tls_key,
            is_behind_proxy: self.behind_proxy,
        };
        let listener = listen.bind()?;
        let directory = match &self.manifest {
            Some(file) => of_manifest(file)?,
            None => of_fleet()?,
        };
        match listener {
            Some(listener) => serve_http(directory, listener),
            None => Ok(directory.serve(io::stdin(), io::stdout())?),
        }
    }
}

fn of_manifest(file: &Path) -> Result<Directory, Failure> {
    let read = || Ok::<Vec<Entry>, Failure>(serde_json::from_slice(&std::fs::read(file)?)?);
    let entries = read().map_err(|why| format!("cannot read {}: {why}", file.display()))?;
    let kept = Mutex::<HashMap<String, Device<Untyped>>>::default();
    let ping = move |entry: &Entry| {
        let device = kept.lock().remove(entry.id());
        let device = device.map_or_else(|| Device::connect(entry.target()), Ok)?;
        let state = device.status()?.state;
        let mut kept = kept.lock();
        if kept.len() < MOST_KEPT {
            kept.insert(entry.id().to_owned(), device);
        }
        Ok(state)
    };
    Ok(Directory::from_iter(entries).pinging(ping))
}

fn of_fleet() -> Result<Directory, Error> {
    let lab = Lab::open()?;
    let entry = |id: String| Entry::new(lab.card(&id)?, lab.target(&id)?);
    let entries = lab.ids()?.into_iter().map(entry);
    let directory: Directory = entries
        .filter_map(|entry| entry.inspect_err(|why| eprintln!("left out: {why}")).ok())
        .collect();
    Ok(directory.pinging(move |entry| ping_and_let_go(&lab, entry.id())))
}

/// Only one process may run a `stdio:` device, and that should not be this one.
fn ping_and_let_go(lab: &Lab, id: &str) -> Result<DeviceState, Error> {
    let status = lab.device(id).and_then(|device| device.status());
    lab.release(id);
    Ok(status?.state)
}

#[cfg(feature = "http")]
fn serve_http(directory: Directory, listener: Listener) -> Result<(), Failure> {
    let server = directory.serve_http(listener)?;
    println!("{}", server.url());
    loop {
        std::thread::park();
    }
}

#[cfg(not(feature = "http"))]
fn serve_http(_: Directory, listener: Listener) -> Result<(), Failure> {
    match listener {}
}
