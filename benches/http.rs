//! The HTTP server beside Python's, on loopback, each in a process of its own under one client.
//!
//! `MHP_PYTHON` names a Python that has `openmhp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};
use mhp_fixtures::{Speed, thermocycler::Thermocycler};

const AS_SERVER: &str = "serve-as-driver";
const ROUNDS: usize = 20;
const CALLS: usize = 100;
const STOPS: usize = 300;

const READ_CELL: &str = r#"{"id":1,"method":"signals/read","params":{"names":["cycle"]}}"#;
const READ_LINK: &str = r#"{"id":1,"method":"signals/read","params":{"names":["lid_closed"]}}"#;
const WRITE: &str =
    r#"{"id":1,"method":"settings/write","params":{"name":"lid_heater","value":false}}"#;
const STOP: &str = r#"{"id":1,"method":"safety/estop","params":{}}"#;

struct Server {
    child: Child,
    port: u16,
}

impl Server {
    fn start(command: &mut Command) -> Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let command = command.arg(port.to_string()).env_remove("MHP_TOKEN");
        let child = command.stdout(Stdio::null()).spawn()?;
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
    fn caller(&self, body: &str, keeps_alive: bool) -> impl FnMut() -> Result<()> {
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

    /// Milliseconds for each stop, on a new connection, as from the command line.
    fn stops(&self) -> Result<Vec<f64>> {
        let mut stop = self.caller(STOP, false);
        let spaced = |_| {
            thread::sleep(Duration::from_millis(5));
            Ok(seconds(&mut stop)? * 1e3)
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

fn seconds(call: &mut impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    call().map(|()| start.elapsed().as_secs_f64())
}

fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100) - 1]
}

/// The servers take turns, so that other load on the machine falls on both.
fn compare(servers: [&Server; 2], name: &str, body: &str) -> Result<()> {
    let mut callers = servers.map(|server| (server.caller(body, true), Vec::new()));
    for _ in 0..ROUNDS {
        for (call, samples) in &mut callers {
            for _ in 0..CALLS {
                samples.push(seconds(call)? * 1e6);
            }
        }
    }
    let [ours, pythons] = callers.map(|(_, mut samples)| percentile(&mut samples, 50));
    let ratio = pythons / ours;
    println!("{name}, median: {ours:.0} us, Python {pythons:.0} us, {ratio:.1}x");

    let a_while = || thread::sleep(Duration::from_millis(700));
    let rates = [(); 3].map(|()| servers.map(|server| server.under_load(4, body, a_while).1));
    let [ours, pythons] = [0, 1].map(|which| percentile(&mut rates.map(|it| it[which]), 50));
    let ratio = ours / pythons;
    println!("{name}, 4 clients: {ours:.0}/s, Python {pythons:.0}/s, {ratio:.1}x");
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

fn report_stops(when: &str, mut stops: Vec<f64>) {
    let [median, p99] = [50, 99].map(|percent| percentile(&mut stops, percent));
    println!("stop, {when}: median {median:.2} ms, p99 {p99:.2} ms");
}

fn main() -> Result<ExitCode> {
    if env::args().nth(1).as_deref() == Some(AS_SERVER) {
        let (driver, _) = Thermocycler::simulated(Speed::default());
        return Ok(driver.main_with(env::args_os().skip(2)));
    }
    let Some(python) = env::var_os("MHP_PYTHON") else {
        bail!("set MHP_PYTHON to a Python that has openmhp");
    };
    let ours = Server::start(Command::new(env::current_exe()?).args([AS_SERVER, "--http"]))?;
    let script = include_str!("http_openmhp.py");
    let pythons = Server::start(Command::new(python).args(["-c", script]))?;
    compare([&ours, &pythons], "read of a cell", READ_CELL)?;
    compare([&ours, &pythons], "read over the link", READ_LINK)?;
    // Python's thermocycler has a watchdog.
    let acquire = r#"{"id":1,"method":"session/acquire","params":{"ttl":3600}}"#;
    ours.caller(acquire, false)()?;
    pythons.caller(acquire, false)()?;
    compare([&ours, &pythons], "write", WRITE)?;
    drop(pythons);

    report_stops("idle", ours.stops()?);
    let _stalled = stall(&ours)?;
    for (source, body) in [("a cell", READ_CELL), ("the link", READ_LINK)] {
        let (stops, rate) = ours.under_load(200, body, || ours.stops());
        let when = format!("a stalled subscriber and 200 clients reading {source} at {rate:.0}/s");
        report_stops(&when, stops?);
    }
    Ok(ExitCode::SUCCESS)
}
