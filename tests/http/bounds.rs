use std::io::{self, BufRead};
use std::time::Duration;

use mhp::http::Http;
use rustix::net::sockopt::set_socket_recv_buffer_size;
use serde_json::{Value, json};

use crate::caller::{Caller, JSON, frame, set_speed};
use crate::{serve, serve_with};

#[test]
fn a_body_holds_at_most_four_mebibytes() {
    let (server, _, motor) = serve();
    let padded = |speed, length: usize| {
        let frame = set_speed(speed);
        " ".repeat(length - frame.len()) + &frame
    };
    let ask = |body: String| Caller::of(&server).ask("POST /rpc", &body).status;
    assert_eq!(ask(padded(1, 4 << 20)), 200);
    assert_eq!(ask(padded(2, (4 << 20) + 1)), 413);
    assert_eq!(motor.with(|facts| facts.writes.clone()), [1.0]);
}

#[test]
fn bodies_share_an_allowance_of_values_that_ordinary_ones_do_not_need() {
    let (server, _, motor) = serve_with(Http::at(0).patience(Duration::from_secs(3)));
    let send = |frame: String, padding: Value| {
        let mut caller = Caller::of(&server);
        let body = format!(r#"{{"padding": {padding}, {}"#, &frame[1..]);
        caller.send("POST /rpc", &body);
        caller
    };
    let ping = |padding| send(frame("ping", json!({})), padding).reply().status;
    motor.with(|facts| facts.is_held = true);
    let mut held = send(set_speed(1), json!(vec![0; 249_900]));
    motor.wait_for(|facts| facts.is_waiting);

    assert_eq!(ping(json!(vec![0; 100])), 200);
    assert_eq!(ping(json!(r#"\",[{"#.repeat(10_000))), 200);
    assert_eq!(ping(json!([r"\", vec![0; 200]])), 408);
    motor.with(|facts| facts.is_held = false);
    assert_eq!(held.reply().status, 200);
    assert_eq!(ping(json!(vec![0; 249_900])), 200);
    assert_eq!(ping(json!(vec![0; 300_000])), 400);
}

#[test]
fn a_head_that_never_ends_is_refused() {
    let (server, ..) = serve();
    let mut caller = Caller::of(&server);
    let start = "POST /rpc HTTP/1.1\r\nX-Long: ";
    caller.send_bytes(&format!("{start}{}", "a".repeat((64 << 10) - start.len())));
    assert_eq!(caller.reply().status, 431);
}

#[test]
fn a_slow_head_or_body_is_given_up_on() {
    let (server, ..) = serve_with(Http::at(0).patience(Duration::from_millis(500)));
    let [silent, mut slow_head, mut slow_body] = [(); 3].map(|()| Caller::of(&server));
    slow_head.send_bytes("POST /rpc HTTP/1.1\r\nHost: loc");
    slow_body.send_bytes(&format!(
        "POST /rpc HTTP/1.1\r\n{JSON}\r\nContent-Length: 50\r\n\r\n{{"
    ));
    assert_eq!(slow_body.reply().status, 408);
    for caller in [silent, slow_head, slow_body] {
        caller.await_end();
    }
}

#[test]
fn a_body_that_is_cut_short_runs_nothing() {
    let (server, _, motor) = serve();
    let mut caller = Caller::of(&server);
    let body = set_speed(1);
    let length = body.len() + 1;
    caller.send_bytes(&format!(
        "POST /rpc HTTP/1.1\r\n{JSON}\r\nContent-Length: {length}\r\n\r\n{body}"
    ));
    let socket = caller.stream.get_ref();
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(caller.reply().status, 400);
    Caller::of(&server).ok("ping", json!({}));
    assert!(motor.with(|facts| facts.writes.is_empty()));
}

#[test]
fn a_patience_without_end_is_taken() {
    let (server, ..) = serve_with(Http::at(0).patience(Duration::MAX));
    Caller::of(&server).ok("ping", json!({}));
}

#[test]
fn replies_that_nobody_reads_cost_the_oldest_their_connections() {
    let (server, ..) = serve();
    // A reply repeats its id in ASCII, and 12 MB is more than a socket takes unread.
    let id = "é".repeat(2_000_000);
    let ping = format!(r#"{{"id": "{id}", "method": "ping"}}"#);
    let mut callers = [(); 7].map(|()| {
        let mut caller = Caller::of(&server);
        set_socket_recv_buffer_size(caller.stream.get_ref(), 64 << 10).unwrap();
        caller.send("POST /rpc", &ping);
        caller.stream.fill_buf().unwrap();
        caller
    });
    assert_eq!(callers[6].reply().status, 200);
    let oldest = io::copy(&mut callers[0].stream, &mut io::sink());
    assert!(oldest.unwrap() < 12_000_000);
}
