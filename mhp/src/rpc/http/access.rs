//! Who may call, and under which name.

use std::io;
use std::net::IpAddr;

use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use ring::hmac;
use ring::rand::SystemRandom;

use super::routes::Refusal;
use crate::runtime::Session;

pub(super) struct Access {
    /// Drawn for each server, and never sent.
    key: hmac::Key,
    token: Option<hmac::Tag>,
}

impl Access {
    pub(super) fn new(token: Option<&str>) -> io::Result<Self> {
        let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new())
            .map_err(|_| io::Error::other("the system gives no random numbers"))?;
        let token = token.map(|token| hmac::sign(&key, token.as_bytes()));
        Ok(Self { key, token })
    }

    /// The caller's session, if it may call.
    pub(super) fn admit(&self, headers: &HeaderMap, peer: IpAddr) -> Result<Session, Refusal> {
        let host = headers.get(HOST);
        if (headers.get(ORIGIN)).is_some_and(|origin| !is_own_origin(origin, host)) {
            let why = "a web page of another origin may not call this device";
            return Err(Refusal(StatusCode::FORBIDDEN, why));
        }
        match &self.token {
            Some(token) if !self.bears(headers, token) => {
                let why = "this device needs its token, as `Authorization: Bearer TOKEN`";
                Err(Refusal(StatusCode::UNAUTHORIZED, why))
            }
            // A page can point its own name at loopback, but it cannot know a token.
            None if !host.is_none_or(is_loopback) => {
                let why = "without a token, `Host` must be localhost or a loopback address";
                Err(Refusal(StatusCode::FORBIDDEN, why))
            }
            _ => Ok(match headers.get("x-mhp-client") {
                Some(id) if !id.is_empty() => self.label("client", id.as_bytes()),
                _ => self.label("address", peer.to_string().as_bytes()),
            }),
        }
    }

    /// Compares in constant time.
    fn bears(&self, headers: &HeaderMap, token: &hmac::Tag) -> bool {
        let credentials = headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok());
        (credentials.and_then(|it| it.split_once(' '))).is_some_and(|(scheme, shown)| {
            scheme.eq_ignore_ascii_case("bearer")
                && hmac::verify(&self.key, shown.trim().as_bytes(), token.as_ref()).is_ok()
        })
    }

    /// A name that may be shown to anyone. Sent back as an id, it names somebody else.
    fn label(&self, kind: &str, secret: &[u8]) -> Session {
        let mut hash = hmac::Context::with_key(&self.key);
        // No token holds a space, so no label is a piece of the token's tag.
        for part in [kind.as_bytes(), b" ", secret] {
            hash.update(part);
        }
        let tag = hash.sign();
        let bytes = tag.as_ref().iter().take(8);
        let number = bytes.fold(0, |number, byte| number << 8 | u64::from(*byte));
        format!("http-{number:016x}").into()
    }
}

fn is_own_origin(origin: &HeaderValue, host: Option<&HeaderValue>) -> bool {
    let origin = origin.to_str().ok().and_then(|it| it.split_once("://"));
    (origin.zip(host)).is_some_and(|((_, origin), host)| host == origin)
}

/// At any port, since a tunnel may change it.
fn is_loopback(host: &HeaderValue) -> bool {
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || (name.parse::<IpAddr>()).is_ok_and(|ip| ip.to_canonical().is_loopback())
    })
}
