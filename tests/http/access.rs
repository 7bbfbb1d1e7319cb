use std::io::{ErrorKind, Write};
use std::net::TcpListener;
use std::sync::Arc;

use mhp::http::Http;
use rcgen::{CertifiedKey, KeyPair};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::json;

use crate::caller::{Caller, JSON, dial, set_speed};
use crate::{serve, serve_with};

const TOKEN: &str = "a-token-for-these-tests";

fn certificate() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

fn with_tls(http: Http, own: &CertifiedKey<KeyPair>) -> Http {
    http.tls(own.cert.pem(), own.signing_key.serialize_pem())
}

#[test]
fn a_web_page_cannot_call_a_loopback_server() {
    let (server, _, motor) = serve();
    let attempts: [(&[&str], u16); 10] = [
        (&[JSON, "Origin: https://page.example"], 403),
        (&[JSON, "Origin: null"], 403),
        (&[JSON, "Origin: http://localhost:3000"], 403),
        (&[JSON, "Host: page.example"], 403),
        (&[JSON, "Host: localhost.page.example"], 403),
        (&[JSON, "Host: a.example", "Origin: http://a.example"], 403),
        (&["Content-Type: text/plain"], 415),
        (&["Content-Type: text/plain; application/json"], 415),
        (&["Content-Type: application/x-www-form-urlencoded"], 415),
        (&[], 415),
    ];
    for (headers, status) in attempts {
        let caller = || Caller {
            headers: headers.iter().map(ToString::to_string).collect(),
            ..Caller::of(&server)
        };
        let reply = caller().ask("POST /rpc", &set_speed(1));
        assert_eq!(reply.status, status, "{headers:?}");
        for start in ["GET /events", "GET /mhp.json", "OPTIONS /rpc"] {
            assert!(status != 403 || caller().ask(start, "").status == 403);
        }
    }
    assert!(motor.with(|facts| facts.writes.is_empty()));
}

#[test]
fn every_name_of_loopback_is_served() {
    let (server, ..) = serve();
    for host in ["localhost", "LOCALHOST:9", "127.0.0.1:8765", "[::1]:8765"] {
        let mut caller = Caller::of(&server).with(&format!("Host: {host}"));
        caller.headers[0] += "; charset=utf-8";
        assert_eq!(caller.ok("ping", json!({}))["ok"], true);
    }
}

#[test]
fn a_session_cannot_be_learnt_or_claimed() {
    let (server, device, _) = serve();
    let secret = "the-holders-own-id";
    let mut holder = Caller::named(&server, secret);
    let mut other = Caller::named(&server, "other");
    let events = Caller::of(&server).subscribe();
    holder.ok("session/acquire", json!({}));
    let job = holder.ok("actions/invoke", json!({"name": "stir"}));
    let label = other.ok("ping", json!({}))["lease"].take();
    assert_eq!(job["job"]["owner"], label);
    assert_eq!(holder.ok("initialize", json!({}))["session"], label);

    let mut seen = vec![job, other.ok("jobs/list", json!({}))];
    for claim in [label.as_str().unwrap(), "local", "stdio", "watchdog", ""] {
        let mut claimant = Caller::named(&server, claim);
        assert_ne!(claimant.ok("initialize", json!({}))["session"], claim);
        assert_eq!(claimant.ok("session/release", json!({}))["holder"], label);
        let refusal = claimant.call("settings/write", json!({"name": "label", "value": "x"}));
        assert_eq!(refusal["error"]["code"], -32030);
        seen.push(refusal);
    }
    holder.ok("safety/estop", json!({}));
    drop((server, device));
    seen.extend(events);
    assert!(seen.iter().any(|event| event["params"]["by"] == label));
    assert!(!json!(seen).to_string().contains(secret));
}

#[test]
fn a_caller_without_an_id_is_known_by_its_address_which_no_id_can_claim() {
    let ((server, ..), (another, ..)) = (serve(), serve());
    let session = |mut caller: Caller| caller.ok("initialize", json!({}))["session"].take();
    let own = session(Caller::of(&server));
    assert_eq!(session(Caller::of(&server)), own);
    assert_ne!(session(Caller::named(&server, "127.0.0.1")), own);
    assert_ne!(session(Caller::of(&another)), own);
}

#[test]
fn a_token_guards_every_path() {
    let (server, _, motor) = serve_with(Http::at(0).token(TOKEN).behind_proxy());
    let wrong = [
        "Accept: */*".to_owned(),
        format!("Authorization: Bearer {}", &TOKEN[1..]),
        format!("Authorization: Bearer {TOKEN}s"),
        format!("Authorization: Basic {TOKEN}"),
    ];
    for header in &wrong {
        for start in ["POST /rpc", "GET /events", "GET /mhp.json"] {
            let reply = Caller::of(&server).with(header).ask(start, &set_speed(1));
            assert_eq!(reply.status, 401, "{start} with {header}");
            assert_eq!(reply.headers["www-authenticate"], "Bearer");
        }
    }
    let right = Caller::of(&server).with(&format!("Authorization: bearer {TOKEN}"));
    (right.with("Host: bench.example")).ask("POST /rpc", &set_speed(2));
    assert_eq!(motor.with(|facts| facts.writes.clone()), [2.0]);
}

#[test]
fn tls_carries_calls_and_plain_text_does_not() {
    let own = certificate();
    let (server, _, motor) = serve_with(with_tls(Http::at(0), &own));
    assert!(server.url().starts_with("https://127.0.0.1:"));
    let mut plain = Caller::of(&server);
    plain.send("POST /rpc", &set_speed(1));
    plain.await_end();

    let mut roots = RootCertStore::empty();
    roots.add(own.cert.der().clone()).unwrap();
    #[allow(deprecated, reason = "it takes the one provider that is built")]
    let config = ClientConfig::builder().with_root_certificates(roots);
    let config = Arc::new(config.with_no_client_auth());
    let tls = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
    let mut caller = Caller::over(StreamOwned::new(tls, dial(&server)));
    caller.send("POST /rpc", &set_speed(2));
    caller.stream.get_mut().flush().unwrap();
    assert_eq!(caller.reply().status, 200);
    assert_eq!(motor.with(|facts| facts.writes.clone()), [2.0]);
}

#[test]
fn an_open_address_without_token_and_tls_is_refused_before_it_is_bound() {
    // With the port taken, no attempt to bind could succeed, and one would fail differently.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let open = || Http::at(format!("0.0.0.0:{port}"));
    let own = certificate();
    for (http, need) in [
        (open(), "needs a token"),
        (with_tls(open(), &own), "needs a token"),
        (open().behind_proxy(), "needs a token"),
        (Http::at(port).behind_proxy(), "needs a token"),
        (open().token(TOKEN), "needs TLS"),
    ] {
        let error = http.bind().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert!(error.to_string().contains(need), "{error}");
    }
    let error = Http::at(port).bind().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AddrInUse);
}

#[test]
fn an_unusable_setting_is_named_and_no_secret_is_shown() {
    let (own, other) = (certificate(), certificate());
    let others_key = other.signing_key.serialize_pem();
    for (http, cause) in [
        (Http::at("70000"), "is no address"),
        (Http::at(0).token("s3cret"), "at least 16"),
        (Http::at(0).token("s3cret with some spaces"), "spaces"),
        (Http::at(0).tls("", &*others_key), "CERTIFICATE"),
        (Http::at(0).tls(own.cert.pem(), "s3cret"), "PRIVATE KEY"),
        (
            Http::at(0).tls(own.cert.pem(), others_key),
            "not the certificate's",
        ),
    ] {
        let shown = format!("{http:?}");
        let shown = format!("{shown} {}", http.bind().unwrap_err());
        assert!(
            shown.contains(cause) && !shown.contains("s3cret"),
            "{shown}"
        );
    }
}
