//! `mhp-sim --http`, as a process.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

const TOKEN: &str = "a-token-for-these-tests";

fn sim(flags: &[&str]) -> Command {
    let mut sim = Command::new(env!("CARGO_BIN_EXE_mhp-sim"));
    sim.args(["pump", "--speed", "1"]).args(flags);
    sim.env_remove("MHP_TOKEN").stdin(Stdio::null());
    sim
}

struct Served {
    child: Child,
    address: String,
}

impl Served {
    fn start(sim: &mut Command) -> Self {
        let mut child = sim.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = lines.next().unwrap().unwrap();
        let address = url.strip_prefix("http://").unwrap().to_owned();
        Self { child, address }
    }

    fn send(&self, start: &str, token: &str, body: &str) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        let length = body.len();
        let request = format!(
            "{start} HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        socket.write_all(request.as_bytes()).unwrap();
        socket
    }

    fn status(&self, token: &str) -> String {
        all_of(self.send("GET /mhp.json", token, ""))[9..12].to_owned()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn all_of(socket: impl Read) -> String {
    std::io::read_to_string(socket).unwrap()
}

#[test]
fn a_signal_stops_the_running_job_and_subscribers_hear_of_it() {
    let mut served = Served::start(&mut sim(&["--http", "0"]));
    let mut events = served.send("GET /events", "", "");
    events.read_exact(&mut [0]).unwrap();
    let dose = r#"{"name": "dispense", "params": {"volume": 10}}"#;
    let invoke = format!(r#"{{"id": 1, "method": "actions/invoke", "params": {dose}}}"#);
    let reply = all_of(served.send("POST /rpc", "", &invoke));
    assert!(reply.contains(r#""state":"running""#), "{reply}");

    let id = served.child.id().to_string();
    assert!(
        Command::new("sh")
            .args(["-c", "kill $0", &id])
            .status()
            .unwrap()
            .success()
    );
    assert!(served.child.wait().unwrap().success());
    let events = all_of(events);
    assert!(events.contains(r#""state":"cancelled""#), "{events}");
}

#[test]
fn the_token_comes_from_a_file_or_else_the_environment() {
    let served = Served::start(sim(&["--http", "0"]).env("MHP_TOKEN", TOKEN));
    assert_eq!([served.status(TOKEN), served.status("")], ["200", "401"]);

    let mut file = tempfile::NamedTempFile::new().unwrap();
    let filed = "the-token-in-the-file";
    writeln!(file, "{filed}").unwrap();
    let flags = ["--http", "0", "--token-file", file.path().to_str().unwrap()];
    let served = Served::start(sim(&flags).env("MHP_TOKEN", TOKEN));
    assert_eq!([served.status(filed), served.status(TOKEN)], ["200", "401"]);
}

#[test]
fn flags_that_do_not_add_up_say_why_and_serve_nothing() {
    for (flags, why) in [
        ("--behind-proxy", "need --http"),
        ("--http 0 --behind-proxy", "needs a token"),
        ("--http 0 --tls-key key.pem", "go together"),
        ("--http 0 --token-file no-such-file", "cannot read no-such"),
    ] {
        let output = sim(&flags.split(' ').collect::<Vec<_>>()).output().unwrap();
        assert!(!output.status.success() && output.stdout.is_empty());
        assert!(all_of(&*output.stderr).contains(why), "{output:?}");
    }
}
