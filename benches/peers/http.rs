//! The HTTP server beside Python's, on loopback, each in a process of its own under one client.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::programs;
use crate::python::Python;
use crate::race::{
    duration, lead, medians, percentile, print_cost, print_figure, print_row, race, time,
};

pub const AS_FLOOR: &str = "as-floor";

const ROUNDS: usize = 20;
const CALLS: usize = 100;
const STOPS: usize = 300;

const READ_CELL: &str = r#"{"id":1,"method":"signals/read","params":{"names":["cycle"]}}"#;
const READ_LINK: &str = r#"{"id":1,"method":"signals/read","params":{"names":["lid_closed"]}}"#;
const WRITE: &str =
    r#"{"id":1,"method":"settings/write","params":{"name":"lid_heater","value":false}}"#;
const STOP: &str = r#"{"id":1,"method":"safety/estop","params":{}}"#;

pub struct Server {
    child: Child,
    port: u16,
}

impl Server {
    pub fn ours(package: &Path) -> Result<Self> {
        Self::start(programs::thermocycler(package)?.arg("--http"))
    }

    pub fn pythons(python: &Python, package: &Path) -> Result<Self> {
        Self::start(&mut python.http_server(package))
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    fn start(command: &mut Command) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let command = command.arg(port.to_string()).env_remove("MHP_TOKEN");
        let child = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let mut server = Self { child, port };
        while server.dial().is_err() {
            ensure!(server.child.try_wait()?.is_none(), "{command:?} ended");
            thread::sleep(Duration::from_millis(20));
        }
        Ok(server)
    }

    fn dial(&self) -> Result<BufReader<TcpStream>> {
        let socket = TcpStream::connect(("127.0.0.1", self.port))?;
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(Duration::from_secs(30)))?;
        Ok(BufReader::new(socket))
    }

    /// Makes one call each time that it is called, on one connection for as long as that lasts.
    pub fn caller(&self, body: &str, keeps_alive: bool) -> impl FnMut() -> Result<()> {
        let request = format!(
            "POST /rpc HTTP/1.1\r\nHost: localhost\r\nX-MHP-Client: bench\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut kept = None;
        move || {
            let mut socket = kept.take().map_or_else(|| self.dial(), Ok)?;
            socket.get_mut().write_all(request.as_bytes())?;
            let mut head = String::new();
            while !head.ends_with("\r\n\r\n") {
                ensure!(socket.read_line(&mut head)? > 0, "it hung up");
            }
            head.make_ascii_lowercase();
            let length = (head.lines()).find_map(|line| line.strip_prefix("content-length: "));
            let mut reply = vec![0; length.context("no length")?.parse()?];
            socket.read_exact(&mut reply)?;
            let reply = String::from_utf8(reply)?;
            ensure!(reply.contains(r#""result""#), "{reply}");
            kept = (keeps_alive && head.starts_with("http/1.1")).then_some(socket);
            Ok(())
        }
    }

    /// Runs `measure` while `clients` call without a pause. Also gives their calls per second.
    fn under_load<T>(&self, clients: usize, body: &str, measure: impl FnOnce() -> T) -> (T, f64) {
        let (is_over, answered) = (AtomicBool::new(false), AtomicU64::new(0));
        thread::scope(|scope| {
            for _ in 0..clients {
                scope.spawn(|| {
                    let mut call = self.caller(body, true);
                    while !is_over.load(Relaxed) {
                        answered.fetch_add(call().is_ok().into(), Relaxed);
                    }
                });
            }
            thread::sleep(Duration::from_millis(200));
            let (before, start) = (answered.load(Relaxed), Instant::now());
            let measured = measure();
            let rate = (answered.load(Relaxed) - before) as f64 / start.elapsed().as_secs_f64();
            is_over.store(true, Relaxed);
            (measured, rate)
        })
    }

    /// Seconds for each stop, on a new connection, as from the command line.
    fn stops(&self) -> Result<Vec<f64>> {
        let mut stop = self.caller(STOP, false);
        let spaced = |_| {
            thread::sleep(Duration::from_millis(5));
            time(1, |_| stop())
        };
        (0..STOPS).map(spaced).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The floor of a call: one blocking read, and one write of a fixed reply.
pub fn floor(port: u16) -> Result<()> {
    let reply = "HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n{\"result\":true}";
    for socket in TcpListener::bind(("127.0.0.1", port))?.incoming() {
        let mut socket = socket?;
        socket.set_nodelay(true)?;
        while socket.read(&mut [0; 1024])? > 0 {
            socket.write_all(reply.as_bytes())?;
        }
    }
    Ok(())
}

fn compare(servers: [&Server; 2], case: &str, body: &str) -> Result<()> {
    let [mut ours, mut pythons] = servers.map(|server| server.caller(body, true));
    race(
        case,
        "5x",
        ROUNDS,
        &mut || time(CALLS, |_| ours()),
        &mut || time(CALLS, |_| pythons()),
    )?;

    let a_while = || thread::sleep(Duration::from_millis(700));
    let rate = |which: usize| Ok(servers[which].under_load(4, body, a_while).1);
    let [ours, pythons] = medians(3, [&mut || rate(0), &mut || rate(1)])?;
    let rates = (format!("{ours:.0}/s"), format!("openmhp {pythons:.0}/s"));
    print_row([
        &format!("{case}, by 4 clients"),
        &rates.0,
        &rates.1,
        &lead(ours / pythons),
        "10x",
    ]);
    Ok(())
}

/// A subscriber that reads nothing, with more events behind it than its socket holds.
fn stall(server: &Server) -> Result<TcpStream> {
    let mut socket = server.dial()?.into_inner();
    socket.write_all(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
    socket.read_exact(&mut [0])?;
    let reason = "x".repeat(100_000);
    let wordy = STOP.replace("{}", &format!(r#"{{"reason":"{reason}"}}"#));
    let mut stop = server.caller(&wordy, true);
    (0..200).try_for_each(|_| stop())?;
    Ok(socket)
}

fn print_stops(case: &str, mut stops: Vec<f64>, goal: &str) {
    let [median, p99] = [50, 99].map(|percent| duration(percentile(&mut stops, percent)));
    print_figure(case, &format!("{median}, p99 {p99}"), goal);
}

pub fn run(python: &Python) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let package = python.package("thermocycler-01", scratch.path())?;
    let (ours, pythons) = (Server::ours(&package)?, Server::pythons(python, &package)?);
    compare([&ours, &pythons], "A read of a cell", READ_CELL)?;
    compare([&ours, &pythons], "A read over the link", READ_LINK)?;
    let floor = Server::start(Command::new(std::env::current_exe()?).arg(AS_FLOOR))?;
    let [mut call, mut echo] = [&ours, &floor].map(|server| server.caller(READ_LINK, true));
    let [call, echo] = medians(
        ROUNDS,
        [&mut || time(CALLS, |_| call()), &mut || {
            time(CALLS, |_| echo())
        }],
    )?;
    print_cost("A read over the link", call, ("bare socket", echo), "");
    // The package has a watchdog.
    let acquire = r#"{"id":1,"method":"session/acquire","params":{"ttl":3600}}"#;
    ours.caller(acquire, false)()?;
    pythons.caller(acquire, false)()?;
    compare([&ours, &pythons], "A write", WRITE)?;
    drop(pythons);

    print_stops("A stop on a new connection, idle", ours.stops()?, "");
    let _stalled = stall(&ours)?;
    for (source, body) in [("a cell", READ_CELL), ("the link", READ_LINK)] {
        let case = format!("The same, with a stalled subscriber and 200 clients reading {source}");
        print_stops(
            &case,
            ours.under_load(200, body, || ours.stops()).0?,
            "p99 within 10 ms of idle",
        );
    }
    Ok(())
}
