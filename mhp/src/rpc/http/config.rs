//! Where a server listens and whom it admits, checked before anything is bound.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use tokio::net::TcpSocket;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{self, ServerConfig, crypto};

use super::access::Access;

const SHORTEST_TOKEN: usize = 16;
/// hyper adds the patience to the clock unchecked.
const LONGEST_PATIENCE: Duration = Duration::from_secs(24 * 3600);

/// How a device is to be served. On loopback it needs nothing more than the address.
///
/// [`http`](crate::http) has an example.
#[must_use = "nothing is served until `bind` and `Device::serve_http`"]
pub struct Http {
    address: String,
    token: Option<String>,
    tls: Option<Pem>,
    is_behind_proxy: bool,
    patience: Duration,
}

struct Pem {
    certificates: Vec<u8>,
    key: Vec<u8>,
}

/// An address that is safe to serve at, and has been taken.
pub struct Listener {
    pub(super) socket: TcpSocket,
    pub(super) access: Access,
    pub(super) tls: Option<TlsAcceptor>,
    pub(super) patience: Duration,
}

impl Http {
    /// At `PORT` or `localhost:PORT`, which are on loopback, or at `IP:PORT`. Port 0 is any.
    pub fn at(address: impl fmt::Display) -> Self {
        Self {
            address: address.to_string(),
            token: None,
            tls: None,
            is_behind_proxy: false,
            patience: Duration::from_secs(30),
        }
    }

    /// Admits only callers that send `Authorization: Bearer` with this token.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.token = Some(token.into());
        self
    }

    /// Speaks TLS, with this certificate chain and private key. Both are PEM text.
    pub fn tls(mut self, certificates: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        let (certificates, key) = (certificates.into(), key.into());
        self.tls = Some(Pem { certificates, key });
        self
    }

    /// Says that a proxy in front of this server supplies TLS. It still needs a token.
    pub fn behind_proxy(mut self) -> Self {
        self.is_behind_proxy = true;
        self
    }

    /// Waits this long for each handshake, head and body, in place of 30 seconds. At most a day.
    pub fn patience(mut self, time: Duration) -> Self {
        self.patience = time.min(LONGEST_PATIENCE);
        self
    }

    /// Takes the address.
    ///
    /// # Errors
    /// If other machines could reach it without a token or without TLS, if the token, certificate
    /// or key is unusable, or if the address is.
    pub fn bind(self) -> io::Result<Listener> {
        let address = parse_address(&self.address)?;
        self.require_protection(address)?;
        let tls = self.tls.as_ref().map(Pem::acceptor).transpose()?;
        let access = Access::new(self.token.as_deref())?;
        let socket = take(address).map_err(|error| {
            io::Error::new(error.kind(), format!("cannot listen at {address}: {error}"))
        })?;
        Ok(Listener {
            socket,
            access,
            tls,
            patience: self.patience,
        })
    }

    fn require_protection(&self, address: SocketAddr) -> io::Result<()> {
        let is_local = address.ip().to_canonical().is_loopback() && !self.is_behind_proxy;
        let is_usable = |token: &str| {
            token.len() >= SHORTEST_TOKEN && token.bytes().all(|byte| byte.is_ascii_graphic())
        };
        match &self.token {
            Some(token) if !is_usable(token) => Err(invalid(format!(
                "a token is at least {SHORTEST_TOKEN} ASCII characters, without spaces; \
                 make one with `openssl rand -hex 32`"
            ))),
            _ if is_local => Ok(()),
            None => Err(invalid(format!(
                "other machines could reach {address}, so it needs a token; \
                 give --token-file, or set MHP_TOKEN"
            ))),
            Some(_) if self.tls.is_none() && !self.is_behind_proxy => Err(invalid(format!(
                "other machines could reach {address}, so it needs TLS; \
                 give --tls-cert and --tls-key, or --behind-proxy if a proxy supplies it"
            ))),
            Some(_) => Ok(()),
        }
    }
}

impl Pem {
    fn acceptor(&self) -> io::Result<TlsAcceptor> {
        let chain = CertificateDer::pem_slice_iter(&self.certificates).collect::<Result<_, _>>();
        let chain = (chain.ok().filter(|chain: &Vec<_>| !chain.is_empty()))
            .ok_or_else(|| invalid("the TLS certificate is not PEM with a CERTIFICATE block"))?;
        // The parser's error can quote the key.
        let key = PrivateKeyDer::from_pem_slice(&self.key)
            .map_err(|_| invalid("the TLS key is not PEM with an unencrypted PRIVATE KEY block"))?;
        #[allow(
            deprecated,
            reason = "it lacks post-quantum key exchange, but is a small build"
        )]
        let provider = crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .and_then(|config| config.with_no_client_auth().with_single_cert(chain, key))
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => invalid(
                    "the TLS key is not the certificate's, which must be first in its chain",
                ),
                error => invalid(format!("cannot use this certificate and key: {error}")),
            })?;
        Ok(Arc::new(config).into())
    }
}

fn parse_address(text: &str) -> io::Result<SocketAddr> {
    match text.strip_prefix("localhost:").unwrap_or(text).parse() {
        Ok(port) => Ok(SocketAddr::new(Ipv4Addr::LOCALHOST.into(), port)),
        Err(_) => text.parse().map_err(|_| {
            invalid(format!(
                "`{text}` is no address; give a port, or an IP address and port such as \
                 127.0.0.1:8765"
            ))
        }),
    }
}

fn take(address: SocketAddr) -> io::Result<TcpSocket> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    // Lets a restart take its port at once. On Windows it would let others take it too.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    Ok(socket)
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, message.into())
}

/// Shows neither the token nor the key.
impl fmt::Debug for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Http").field("address", &self.address)).finish_non_exhaustive()
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Listener").field("socket", &self.socket)).finish_non_exhaustive()
    }
}
