//! A device behind a URL: `POST /rpc` for calls, and `GET /events`.
//!
//! ureq sends a request a second time only to follow a redirect, which is turned off here. A body
//! is also given to it as a reader, which cannot be rewound.

use std::io::{self, BufRead, BufReader, Read};
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use ureq::http::{HeaderValue, Response, StatusCode, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig};
use ureq::{Agent, Body, RequestBuilder, SendBody};

use super::inbox::Inbox;
use super::wire::{self, Failure, Message, REPLY, Transport};
use super::{Remote, bad_target};
use crate::codec::json;
use crate::record::{Error, ErrorKind};
use crate::sync;

const TOKEN_VARIABLE: &str = "MHP_TOKEN";
/// Less than servers keep an idle connection, so that none is closed under a request.
const LONGEST_IDLE: Duration = Duration::from_secs(2);
/// Servers send a comment every 15 seconds.
const LONGEST_SILENCE: Duration = Duration::from_secs(45);
const FIRST_BACKOFF: Duration = Duration::from_millis(20);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// The statuses with which a server turns a request away unread.
const UNREAD: [u16; 7] = [401, 403, 404, 405, 413, 415, 421];

pub(super) struct Http(Arc<Endpoint>);

struct Endpoint {
    agent: Agent,
    url: String,
    rpc: Uri,
    /// Names the session. Whoever has it can use the session's lease.
    secret: HeaderValue,
    authorization: Option<HeaderValue>,
    /// An address needs no look-up, and so no thread to limit one.
    is_named: bool,
    timeout: Duration,
    inbox: Arc<Inbox>,
    stream: Mutex<Stream>,
    changed: Condvar,
}

#[derive(Default)]
enum Stream {
    #[default]
    Unwanted,
    /// And why the last attempt failed.
    Opening(Option<Error>),
    /// Somebody waits for it, so the next attempt is made at once.
    Hurried,
    Open,
    Closed,
}

impl Http {
    pub(super) fn new(remote: &Remote, inbox: &Arc<Inbox>) -> Result<Self, Error> {
        let url = remote.target.trim_end_matches('/');
        let rpc = (format!("{url}/rpc").parse::<Uri>().ok())
            .filter(|uri| uri.host().is_some() && !url.contains(['@', '?', '#']))
            .ok_or_else(|| bad_target("give the URL as http(s)://host:port, or with a path"))?;
        let host = rpc.host().unwrap_or_default().trim_matches(['[', ']']);
        let address = host.parse::<IpAddr>().ok();
        let is_private = url.starts_with("https:")
            || address.map_or(host == "localhost", |address| address.is_loopback());
        let config = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .max_idle_age(LONGEST_IDLE)
            .user_agent(concat!("mhp/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls(remote.ca_file.as_deref())?);
        Ok(Self(Arc::new(Endpoint {
            agent: config.build().into(),
            url: url.to_owned(),
            rpc,
            secret: secret()?,
            authorization: authorization(remote, is_private)?,
            is_named: address.is_none(),
            timeout: remote.timeout,
            inbox: inbox.clone(),
            stream: Mutex::default(),
            changed: Condvar::new(),
        })))
    }
}

fn secret() -> Result<HeaderValue, Error> {
    let bytes = ring::rand::generate(&ring::rand::SystemRandom::new())
        .map_err(|_| Error::new(ErrorKind::Failed, "the system gives no random numbers"))?
        .expose();
    sensitive(&format!("{:032x}", u128::from_le_bytes(bytes)))
}

/// A token never crosses a network in the clear.
fn authorization(remote: &Remote, is_private: bool) -> Result<Option<HeaderValue>, Error> {
    let token = match (&remote.token, is_private) {
        (Some(token), true) => Some(token.clone()),
        (None, true) => std::env::var(TOKEN_VARIABLE).ok(),
        (Some(_), false) => return Err(bad_target("a token needs https://, except on loopback")),
        (None, false) => None,
    };
    let token = token.filter(|token| !token.trim().is_empty());
    (token.map(|token| sensitive(&format!("Bearer {}", token.trim())))).transpose()
}

fn sensitive(text: &str) -> Result<HeaderValue, Error> {
    let mut value = HeaderValue::from_str(text)
        .map_err(|_| bad_target("a token is one line of printable characters"))?;
    value.set_sensitive(true);
    Ok(value)
}

fn tls(ca_file: Option<&Path>) -> Result<TlsConfig, Error> {
    #[allow(deprecated, reason = "it is the provider that the server uses")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    let Some(file) = ca_file else {
        return Ok(config.build());
    };
    let unusable = |why: &str| bad_target(format!("cannot trust {}: {why}", file.display()));
    let pem = std::fs::read(file).map_err(|why| unusable(&why.to_string()))?;
    let mut roots = Vec::new();
    for item in ureq::tls::parse_pem(&pem) {
        if let PemItem::Certificate(root) = item.map_err(|why| unusable(&why.to_string()))? {
            roots.push(root);
        }
    }
    if roots.is_empty() {
        return Err(unusable("it holds no PEM certificate"));
    }
    Ok(config.root_certs(RootCerts::new_with_certs(&roots)).build())
}

impl Transport for Http {
    fn exchange(&self, id: u64, frame: Vec<u8>, patience: Duration) -> Result<Message, Failure> {
        let endpoint = &self.0;
        let request = (endpoint.agent.post(&endpoint.rpc))
            .content_type("application/json")
            .header("content-length", frame.len());
        let mut unread = &frame[..];
        let sent = (endpoint.prepare(request, patience)).send(SendBody::from_reader(&mut unread));
        let mut response = sent.map_err(|why| match unread.len() == frame.len() {
            true => Failure::not_sent(endpoint.unreachable(&why)),
            false if why.to_string().contains("invalid HTTP version") => {
                Failure::lost(format_args!("{why}; if the device has TLS, try https://"))
            }
            false => Failure::lost(why),
        })?;
        let body = response.body_mut().with_config();
        let body = body.limit(REPLY.max_bytes as u64).read_to_vec();
        let reply = body.as_deref().ok().and_then(wire::parse);
        match (reply, response.status()) {
            (Some(reply), _) if reply.get("id").is_some_and(|it| *it == id) => Ok(reply),
            (_, StatusCode::OK) => Err(match body {
                Ok(_) => Failure::lost("what came is no answer to the request"),
                Err(why) => Failure::lost(why),
            }),
            (reply, status) if UNREAD.contains(&status.as_u16()) => {
                Err(Failure::not_sent(endpoint.rebuff(status, reply)))
            }
            (reply, status) => Err(Failure::lost(endpoint.rebuff(status, reply))),
        }
    }

    fn listen(&self) {
        let mut stream = self.0.stream.lock();
        let endpoint = self.0.clone();
        if matches!(*stream, Stream::Unwanted)
            && sync::spawn("mhp-remote", move || endpoint.keep_streaming()).is_ok()
        {
            *stream = Stream::Opening(None);
        }
    }

    fn await_listening(&self, patience: Duration) -> Result<(), Error> {
        let deadline = Instant::now() + patience;
        let mut stream = self.0.stream.lock();
        // The device may be back since the last attempt.
        if matches!(*stream, Stream::Opening(Some(_))) {
            *stream = Stream::Hurried;
            self.0.changed.notify_all();
        }
        loop {
            match &*stream {
                Stream::Open => return Ok(()),
                Stream::Opening(Some(error)) => return Err(error.clone()),
                _ if Instant::now() >= deadline => return Err(no_events("timed out")),
                _ => self.0.changed.wait_until(&mut stream, deadline),
            };
        }
    }

    fn may_recover(&self) -> bool {
        true
    }

    fn is_lossy(&self) -> bool {
        true
    }
}

fn no_events(why: impl std::fmt::Display) -> Error {
    let message = format!("cannot open the device's event stream: {why}");
    Error::new(ErrorKind::Failed, message)
}

impl Endpoint {
    /// Each step has the whole of `patience`: one limit over all of them would cost a thread.
    fn prepare<B>(&self, mut request: RequestBuilder<B>, patience: Duration) -> RequestBuilder<B> {
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let patience = Some(patience);
        (request.header("x-mhp-client", &self.secret).config())
            .timeout_resolve(patience.filter(|_| self.is_named))
            .timeout_connect(patience)
            .timeout_per_write(patience)
            .timeout_recv_response(patience)
            .timeout_recv_body(patience)
            .build()
    }

    fn unreachable(&self, why: &ureq::Error) -> String {
        let why = why.to_string();
        // ureq passes rustls's reasons on only inside an I/O error.
        let fix = if why.contains("CaUsedAsEndEntity") {
            "; make the device's certificate with `basicConstraints=CA:FALSE`"
        } else if why.contains("UnknownIssuer") || why.contains("BadSignature") {
            "; give its certificate, or its authority's, as the CA file"
        } else if why.contains("InvalidContentType") {
            "; it speaks no TLS, so try http://"
        } else {
            ""
        };
        format!("cannot reach {}: {why}{fix}", self.url)
    }

    fn rebuff(&self, status: StatusCode, reply: Option<Message>) -> String {
        let error = reply.as_ref().and_then(|reply| reply.get("error"));
        let said = error.and_then(|error| error.get("message").unwrap_or(error).as_str());
        let fix = match status {
            StatusCode::UNAUTHORIZED => {
                format!("; set {TOKEN_VARIABLE} to its token, and use https:// off loopback")
            }
            _ if status.is_redirection() => "; give the device's own URL".to_owned(),
            _ => said.map_or_else(String::new, |said| format!(" ({})", json::excerpt(said))),
        };
        format!("{} answered {status}{fix}", self.url)
    }

    fn keep_streaming(&self) {
        let (mut backoff, mut was_broken) = (FIRST_BACKOFF, false);
        loop {
            let start = Instant::now();
            let failure = self.open_stream().map(|response| {
                self.inbox.resume(was_broken);
                self.enter(Stream::Open);
                _ = self.read_stream(response.into_body().into_reader());
            });
            self.enter(Stream::Opening(failure.err()));
            was_broken = true;
            if start.elapsed() > LONGEST_BACKOFF {
                backoff = FIRST_BACKOFF;
            }
            let mut stream = self.stream.lock();
            let can_wait = |stream: &mut Stream| matches!(stream, Stream::Opening(_));
            self.changed.wait_while_for(&mut stream, can_wait, backoff);
            if matches!(*stream, Stream::Closed) {
                return;
            }
            backoff = LONGEST_BACKOFF.min(backoff * 2);
        }
    }

    fn enter(&self, next: Stream) {
        let mut stream = self.stream.lock();
        if !matches!(*stream, Stream::Closed) {
            *stream = next;
        }
        self.changed.notify_all();
    }

    fn open_stream(&self) -> Result<Response<Body>, Error> {
        let request = self.agent.get(format!("{}/events", self.url));
        let request = (self.prepare(request, self.timeout).config())
            .timeout_recv_body(None)
            .timeout_per_read(Some(LONGEST_SILENCE));
        let response = request.build().call().map_err(no_events)?;
        match response.status() {
            StatusCode::OK => Ok(response),
            status => Err(no_events(self.rebuff(status, None))),
        }
    }

    /// Reads until the stream ends, breaks or sends a line past the bound.
    fn read_stream(&self, stream: impl Read) -> io::Result<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let mut line = Vec::new();
            (stream.by_ref().take(REPLY.max_bytes as u64)).read_until(b'\n', &mut line)?;
            if !line.ends_with(b"\n") {
                return Ok(());
            }
            if let Some(message) = line.strip_prefix(b"data:").and_then(wire::parse) {
                self.inbox.receive(message);
            }
        }
    }
}

impl Drop for Http {
    fn drop(&mut self) {
        self.0.enter(Stream::Closed);
        self.0.agent.clone().shutdown();
        self.0.inbox.close();
    }
}

#[test]
fn a_token_is_not_sent_in_the_clear() {
    let remote = Remote::new("").token("secret");
    assert!(authorization(&remote, false).is_err());
    assert_eq!(
        authorization(&remote, true).unwrap().unwrap(),
        "Bearer secret"
    );
}
