//! The flags that put a driver on HTTP.

use std::fs::File;
use std::path::PathBuf;

use super::Failure;
use crate::client::Device;
#[cfg(feature = "http")]
use crate::rpc::http::Http;
#[cfg(feature = "http")]
pub(crate) use crate::rpc::http::Listener;

#[cfg(not(feature = "http"))]
pub(crate) enum Listener {}

#[derive(Default, PartialEq)]
pub(crate) struct Listen {
    pub(crate) address: Option<String>,
    pub(crate) token_file: Option<PathBuf>,
    pub(crate) certificate: Option<PathBuf>,
    pub(crate) key: Option<PathBuf>,
    pub(crate) is_behind_proxy: bool,
}

impl Listen {
    /// Takes the address, if there is one, so that a mistake shows before the device starts.
    pub(crate) fn bind(&self) -> Result<Option<Listener>, Failure> {
        match &self.address {
            Some(address) => self.bind_at(address).map(Some),
            None if *self == Self::default() => Ok(None),
            None => Err(misuse("the token, TLS and proxy flags need --http ADDR")),
        }
    }

    #[cfg(feature = "http")]
    fn bind_at(&self, address: &str) -> Result<Listener, Failure> {
        let read = |file: &PathBuf| {
            std::fs::read_to_string(file)
                .map_err(|error| format!("cannot read {}: {error}", file.display()))
        };
        let mut http = Http::at(address);
        if let Some(file) = &self.token_file {
            http = http.token(read(file)?.trim());
        } else if let Some(token) = std::env::var_os("MHP_TOKEN") {
            http = http.token(token.to_string_lossy().trim());
        }
        match (&self.certificate, &self.key) {
            (Some(certificate), Some(key)) => http = http.tls(read(certificate)?, read(key)?),
            (None, None) => {}
            _ => return Err(misuse("--tls-cert and --tls-key go together")),
        }
        if self.is_behind_proxy {
            http = http.behind_proxy();
        }
        Ok(http.bind()?)
    }

    #[cfg(not(feature = "http"))]
    fn bind_at(&self, _: &str) -> Result<Listener, Failure> {
        Err("this program was built without HTTP; turn on the `http` feature of `mhp`".into())
    }
}

/// Prints the URL, and serves until the process is asked to end.
#[cfg(feature = "http")]
pub(crate) fn serve<D>(device: &Device<D>, at: Listener, mut output: File) -> Result<(), Failure> {
    use std::io::Write;

    let (ask_to_end, asked_to_end) = std::sync::mpsc::channel();
    crate::os::process::on_termination(move || _ = ask_to_end.send(()))?;
    let server = device.serve_http(at)?;
    output.write_all(format!("{}\n", server.url()).as_bytes())?;
    asked_to_end.recv()?;
    // While the server still runs, so that subscribers hear how the job ended.
    device.runtime()?.close();
    Ok(())
}

#[cfg(not(feature = "http"))]
pub(crate) fn serve<D>(_: &Device<D>, at: Listener, _: File) -> Result<(), Failure> {
    match at {}
}

fn misuse(message: &str) -> Failure {
    lexopt::Error::from(message).into()
}
