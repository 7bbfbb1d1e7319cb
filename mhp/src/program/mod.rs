//! Every driver's `main`.

#[cfg(feature = "controlled")]
pub(crate) mod gates;
pub(crate) mod listen;

use std::collections::BTreeSet;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use lexopt::prelude::*;

use crate::client::Builder;
use crate::driver::Driver;
use crate::os::process::{claim_stdio, on_termination};
use crate::package::Package;
use crate::rpc::{Pacing, Stream};
use listen::Listen;

const USAGE: &str = "\
Serves this device over MHP, on standard input and output or over HTTP.

Options:
  --link ADDRESS   Where the instrument is: tcp://host:port or serial:/dev/ttyUSB0?baud=9600
  --package DIR    The device's package
  --overlay FILE   The operator's limits, which only tighten the package's
  --state DIR      Where the restart marker is kept [default: $MHP_HOME/devices]
  --descriptor     Print the effective descriptor.yaml, and exit
  -h, --help       Print this, and exit

HTTP:
  --http ADDR        Serve at PORT on loopback, or at IP:PORT, and print the URL; port 0 is any
  --token-file FILE  The bearer token that callers must show [default: $MHP_TOKEN, else none]
  --tls-cert FILE    The server's certificate chain, as PEM
  --tls-key FILE     Its private key, as PEM
  --behind-proxy     A proxy in front of this server supplies TLS
Any address but loopback needs a token, and either TLS or a proxy.
";

pub(crate) type Failure = Box<dyn Error>;

impl<D: Driver> Builder<D> {
    /// The whole of a driver's `main`: reads the process's flags, starts the device and serves it
    /// on standard input and output, or with `--http` at an address.
    ///
    /// At the end of input, or on a signal to end, it stops any job that is running first. A flag
    /// replaces what the builder was given.
    pub fn main(self) -> ExitCode {
        self.main_with(std::env::args_os().skip(1))
    }

    /// [`main`](Self::main), with these arguments in place of the process's.
    pub fn main_with(self, args: impl IntoIterator<Item = OsString>) -> ExitCode {
        exit_code(self.run(lexopt::Parser::from_args(args)))
    }

    fn run(mut self, mut args: lexopt::Parser) -> Result<(), Failure> {
        let mut wants_descriptor = false;
        let mut listen = Listen::default();
        let mut given = BTreeSet::new();
        while let Some(arg) = args.next()? {
            match arg {
                // A second overlay would drop the limits of the first.
                Long(flag) if !given.insert(flag.to_owned()) => {
                    return Err(lexopt::Error::from(format!("--{flag} is given twice")).into());
                }
                Long("link") if self.transport.is_some() => {
                    let why = "this driver has its own link, so it takes no address; remove --link";
                    return Err(lexopt::Error::from(why).into());
                }
                Long("link") => self = self.address(args.value()?.string()?),
                Long("package") => self = self.package(Package::open(args.value()?)?),
                Long("overlay") => self = self.overlay(args.value()?),
                Long("state") => self = self.state(args.value()?),
                Long("http") => listen.address = Some(args.value()?.string()?),
                Long("token-file") => listen.token_file = Some(args.value()?.into()),
                Long("tls-cert") => listen.certificate = Some(args.value()?.into()),
                Long("tls-key") => listen.key = Some(args.value()?.into()),
                Long("behind-proxy") => listen.is_behind_proxy = true,
                Long("descriptor") => wants_descriptor = true,
                Long("help") | Short('h') => return Ok(io::stdout().write_all(USAGE.as_bytes())?),
                _ => return Err(arg.unexpected().into()),
            }
        }
        if wants_descriptor {
            return Ok(io::stdout().write_all(self.descriptor_yaml()?.as_bytes())?);
        }
        let listener = listen.bind()?;
        // Before the start, whose stop after a crash already runs the driver's code.
        let (input, output) = claim_stdio()?;
        let device = self.start()?;
        let runtime = device.runtime()?;
        if !runtime.bound.warnings.is_empty() {
            eprintln!("{}", runtime.bound.warnings);
        }
        if let Some(listener) = listener {
            return listen::serve(&device, listener, output);
        }
        let pacing = match input.metadata()?.is_file() {
            true => Pacing::Script,
            false => Pacing::Live,
        };
        // Signals are watched before the first request is read.
        let serving: Arc<OnceLock<Arc<Stream>>> = Arc::default();
        let (to_close, to_end) = (runtime.clone(), serving.clone());
        on_termination(move || {
            to_close.close();
            to_end.wait().cut_short();
        })?;
        let stream = Stream::start(runtime, "stdio".into(), input, output, pacing)?;
        let stream = serving.get_or_init(|| stream);
        stream.drain();
        runtime.close();
        Ok(stream.finish()?)
    }
}

/// Reports a failure. A mistake in the flags is 2, and any other is 1.
pub(crate) fn exit_code(outcome: Result<(), Failure>) -> ExitCode {
    let Err(failure) = outcome else {
        return ExitCode::SUCCESS;
    };
    if failure.is::<lexopt::Error>() {
        eprintln!("error: {failure}; see --help");
        return ExitCode::from(2);
    }
    let text = failure.to_string();
    let is_labelled = text.starts_with("error") || text.starts_with("warning");
    eprintln!("{}{text}", if is_labelled { "" } else { "error: " });
    ExitCode::FAILURE
}
